"""Chains with something to find in them, and the right answer to compare with."""
import json

from testpeer import STRANGER, Input, Output, Tx, show
from testpeer.encoding import sha256, uint
from testpeer.script import base58check

from .case import SHOP

_GENERATOR = "0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
TPUB = base58check(bytes.fromhex("043587cf") + bytes(9) + sha256(b"spvd")
                   + bytes.fromhex(_GENERATOR))
WALLET = f"wpkh({TPUB}/<0;1>/*)"


def wallet_scripts(case, count, branch=0):
    """The first scripts of a branch of WALLET."""
    done = case.run_cli("derive", f"wpkh({TPUB}/{branch}/*)", "--count", count)
    return [bytes.fromhex(row["script"]) for row in json.loads(done.stdout)]


def key_hash_script(number):
    """One of an endless row of P2WPKH scripts."""
    return b"\0\x14" + sha256(uint(number, 8))[:20]


def invented(number, script, sats=1000):
    """A payment from a coin that does not exist, which only a test peer carries."""
    return Tx([Input(sha256(b"coin" + uint(number, 8)) + bytes(4))], [Output(sats, script)])


def trade(chain, rounds, gap=3, purse=SHOP):
    """Mines payments, each swept a few blocks later. Returns all of them in chain order."""
    txs = []
    for _ in range(rounds):
        chain.mine(paid := chain.pay(purse.script))
        chain.skip(gap)
        chain.mine(swept := purse.sweep(paid, STRANGER.script))
        txs += [paid, swept]
    return txs


def walk(chain, scripts):
    """By a plain walk over all blocks: the scripts' transactions, and their coins' sats."""
    found, coins = [], {}
    for block in filter(None, (chain.blocks.get(header.hash) for header in chain.active)):
        for tx in block.txs:
            spent = [txin.outpoint for txin in tx.inputs if txin.outpoint in coins]
            received = {tx.outpoint(index): sats
                        for index, (sats, script) in enumerate(tx.outputs) if script in scripts}
            for outpoint in spent:
                del coins[outpoint]
            coins |= received
            if spent or received:
                found.append(tx)
    return found, {f"{show(outpoint[:32])}:{int.from_bytes(outpoint[32:], 'little')}": sats
                   for outpoint, sats in coins.items()}
