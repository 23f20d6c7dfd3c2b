"""Long chains on a real node, which are mined once and kept in $SPVD_CHAINS."""
import json
import random
import shutil
import time
from pathlib import Path

from common import CHAINS, check
from harness import SHOP, Node, wait_for
from testpeer import BANK, STRANGER, Output, Purse, Tx

WATCHED = [Purse(f"till {number}", legacy=True) for number in range(1000)]
_FUNDING_BLOCKS = 103


class KeptNode(Node):
    """Its blocks are in `folder`, not in memory here. `expected` has the txids to be found."""

    def __init__(self, directory, name):
        self._directory, self._name = directory, name
        super().__init__(directory)

    def start(self):
        self.folder = CHAINS / f"{Path(self.program).name}-{self._name}"
        self.record = self.folder / "expected.json"
        if not self.record.exists():
            shutil.rmtree(self.folder, ignore_errors=True)  # mining was cut short
            self.folder.mkdir(parents=True)
        (self._directory / "regtest").symlink_to(self.folder)
        super().start()

    def submit(self, block):
        refusal = self.rpc("submitblock", block.raw().hex())
        check(not refusal, f"the node refused a block: {refusal}")
        self.active.append(block.header)
        self.clock += 1


def open_chain(bench, name, blocks, mine):
    """Returns the node. `mine(node)` adds `blocks` to a funded one, and returns what to find."""
    node = bench.node(lambda directory: KeptNode(directory, f"{name}-{blocks}"))
    if not node.record.exists():
        print(f"mining {blocks:,} blocks into {node.folder}", flush=True)
        node.clock = int(time.time()) - blocks - _FUNDING_BLOCKS
        node.fund()
        expected = mine(node)
        node.rpc("gettxoutsetinfo")  # writes the chain to disk
        node.record.write_text(json.dumps(expected))
    node.expected = json.loads(node.record.read_text())
    node.block_count = node.rpc("getblockcount")
    check(node.block_count >= blocks, f"{node.folder} has lost blocks: delete it")
    wait_for(lambda: all(index["synced"] and index["best_block_height"] == node.block_count
                         for index in node.rpc("getindexinfo").values()), "the filter index", 600)
    return node


def _crowd(node, width):
    """For each block, `width` transactions of one input and three outputs that match nothing."""
    dice, kept = random.Random(1), Output(1000, BANK.script)
    node.mine(source := node.pay_many([kept] * width))
    coins = [source.outpoint(index) for index in range(width)]
    while True:
        txs = [Tx([BANK.unlock(coin)],
                  [kept, *(Output(0, b"\0\x14" + dice.randbytes(20)) for _ in range(2))])
               for coin in coins]
        coins = [tx.outpoint(0) for tx in txs]
        yield txs


def quiet_wallet(bench, name, blocks, width, period):
    """Once in each period of blocks, another of WATCHED is paid, and later swept."""
    def mine(node):
        trades = {}
        for first, purse in zip(range(0, blocks - period + 1, period), WATCHED):
            trades[first + period // 4] = [paid := node.pay(purse.script)]
            trades[first + period // 2] = [purse.sweep(paid, STRANGER.script)]
        for number, others in zip(range(blocks), _crowd(node, width)):
            node.mine(*others, *trades.get(number, []))
        return [tx.txid for tx, in trades.values()]
    return open_chain(bench, name, blocks, mine)


def busy_wallet(bench, blocks):
    """One transaction in every block pays both SHOP and the next address of RECEIVING."""
    def mine(node):
        node.mine(tx := node.pay(BANK.script, 2 * blocks))
        txids = []
        for script in bench.receiving_scripts(blocks):
            change = Output(tx.outputs[0].sats - 2, BANK.script)
            tx = Tx([BANK.unlock(tx.outpoint(0))],
                    [change, Output(1, SHOP.script), Output(1, script)])
            node.mine(tx)
            txids.append(tx.txid)
        return txids
    return open_chain(bench, "busy", blocks, mine)
