"""A regtest miner, and coins that can be spent without keys."""
from __future__ import annotations

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .chain import Chain
from .encoding import ZERO_HASH, hash160, hash256, sha256, uint, unshow
from .merkle import merkle_root
from .script import OP_DROP, OP_TRUE, address, op_return, push, push_number
from .tx import NULL_OUTPOINT, Block, Header, Input, Output, Tx

FEE = 20_000
BANK_COINS, BANK_COIN_SATS = 1000, 4_900_000
COINBASE_MATURITY = 100
REGTEST_BITS = 0x207FFFFF
GENESIS_ROOT = unshow("4a5e1e4baab89f3a32518a88c31bc87f618f76673e2cc77ab2127b7afdeda33b")
REGTEST_GENESIS = Header(1, ZERO_HASH, GENESIS_ROOT, 1296688602, REGTEST_BITS, 2)
_HALVING_INTERVAL = 150
_COMMITMENT_TAG = bytes.fromhex("aa21a9ed")
_serials = itertools.count()  # so that no two coinbases, and no two blocks, are the same


@dataclass(frozen=True)
class Purse:
    """An address that anyone can spend from: P2WSH, or P2SH if `legacy`."""
    name: str
    legacy: bool = False

    @property
    def redeem(self) -> bytes:
        return push(self.name.encode().ljust(8)) + OP_DROP + OP_TRUE

    @property
    def script(self) -> bytes:
        if self.legacy:
            return b"\xa9" + push(hash160(self.redeem)) + b"\x87"
        return b"\0" + push(sha256(self.redeem))

    @property
    def address(self) -> str:
        return address(self.script)

    def unlock(self, outpoint: bytes) -> Input:
        if self.legacy:
            return Input(outpoint, script=push(self.redeem))
        return Input(outpoint, witness=[self.redeem])

    def sweep(self, tx: Tx, to: bytes, index: int = 0, fee: int = FEE) -> Tx:
        """Spends an output of `tx` that pays this purse, with no change."""
        return Tx([self.unlock(tx.outpoint(index))], [Output(tx.outputs[index].sats - fee, to)])


BANK, STRANGER = Purse("bank"), Purse("stranger")


class Regtest(Chain):
    """Mines blocks that a real node would accept, given valid transactions."""

    def __init__(self, genesis: Header = REGTEST_GENESIS) -> None:
        super().__init__("regtest", 0, [genesis])
        self.clock: int | None = None  # the time of new blocks, if not now
        self._bank: list[bytes] = []

    def fund(self) -> None:
        """Mines 102 blocks, which leave the bank with coins for pay()."""
        reward = self.mine().txs[0]
        self.skip(COINBASE_MATURITY)
        coins = [Output(BANK_COIN_SATS, BANK.script)] * BANK_COINS
        split = Tx([BANK.unlock(reward.outpoint(0))], coins)
        self.mine(split)
        self._bank = [split.outpoint(index) for index in range(BANK_COINS)]

    def pay(self, script: bytes, sats: int = 90_000) -> Tx:
        """A payment from the bank in output 0, neither sent nor mined."""
        return self.pay_many([Output(sats, script)])

    def pay_many(self, outputs: Sequence[Output]) -> Tx:
        """The same for several outputs. The change comes last."""
        change = Output(BANK_COIN_SATS - FEE - sum(o.sats for o in outputs), BANK.script)
        return Tx([BANK.unlock(self._bank.pop())], [*outputs, change])

    @staticmethod
    def double_spend(tx: Tx, to: bytes = STRANGER.script) -> Tx:
        """Spends the same inputs, at a fee that is high enough to replace it."""
        return Tx(tx.inputs, [Output(sum(o.sats for o in tx.outputs) - 2 * FEE, to)])

    def mine(self, *txs: Tx, reward_to: bytes = BANK.script) -> Block:
        """Adds a block of just these transactions, whatever waits in the mempool."""
        block = self.build(*txs, reward_to=reward_to)
        self.submit(block)
        return block

    def skip(self, count: int) -> None:
        for _ in range(count):
            self.mine()

    def build(self, *txs: Tx, reward_to: bytes = BANK.script) -> Block:
        """A block on the tip, not yet submitted."""
        height = self.height + 1
        witness_root = merkle_root([ZERO_HASH, *(tx.witness_hash for tx in txs)])
        commitment = op_return(_COMMITMENT_TAG + hash256(witness_root + ZERO_HASH))
        tag = push_number(height) + push(uint(next(_serials), 4))
        reward = Output(5_000_000_000 >> (height // _HALVING_INTERVAL), reward_to)
        coinbase = Tx([Input(NULL_OUTPOINT, tag, witness=[ZERO_HASH])],
                      [reward, Output(0, commitment)])
        root = merkle_root([tx.hash for tx in (coinbase, *txs)])
        stamp = max(self.clock or int(time.time()), self.median_time() + 1)
        header = Header(0x20000000, self.tip.hash, root, stamp, REGTEST_BITS, 0)
        return Block(self.solve(header), [coinbase, *txs])

    def median_time(self) -> int:
        times = sorted(header.time for header in self.active[-11:])
        return times[len(times) // 2]

    def solve(self, header: Header) -> Header:
        while not self.has_work(header):
            header = replace(header, nonce=header.nonce + 1)
        return header

    def has_work(self, header: Header) -> bool:
        return header.meets_target(header.hash)

    def fork(self, height: int | None = None) -> Regtest:
        """A copy up to that height, or the tip, that goes its own way. It gets half the bank."""
        other = Regtest(self.at(0))
        for header in self.active[1:None if height is None else height + 1]:
            other.submit(self.blocks[header.hash])
        other.clock = self.clock
        other._bank, self._bank = self._bank[::2], self._bank[1::2]
        return other
