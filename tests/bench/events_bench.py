#!/usr/bin/env python3
"""What a new block and `events --after` cost with a thousand stored events, and with a million.

The events are real: payments and their sweeps, each confirmed and settled. The two daemons are
measured in turns, and a cost counts as the same up to 1.5 times. Last, each goes through a reorg
of 100 blocks, or of as many as hold its history.
"""
import argparse
import gc
import json
import statistics
import time

from common import Bench, check, check_same, report
from harness import SHOP
from harness.histories import invented
from testpeer import STRANGER, Peer, Regtest

FEW = 1000
PAYMENTS_A_BLOCK = 50
EVENTS_A_PAYMENT = 4  # it and its sweep are confirmed and settled
SETTLED_DEPTH, REORG_DEPTH = 6, 100
TURNS, PAGE, SAME = 50, 100, 1.5


def mine_history(chain, payments):
    """Returns the txids. Each block also sweeps what it pays."""
    txids = []
    for first in range(0, payments, PAYMENTS_A_BLOCK):
        paid = [invented(number, SHOP.script)
                for number in range(first, min(first + PAYMENTS_A_BLOCK, payments))]
        block = chain.mine(*paid, *(SHOP.sweep(tx, STRANGER.script, fee=1) for tx in paid))
        txids += [tx.txid for tx in block.txs[1:]]
    chain.skip(SETTLED_DEPTH)
    return txids


class Shop:
    """A running daemon with a history of that many events."""

    def __init__(self, bench, events):
        self.bench, self.chain = bench, Regtest()
        self.chain.fund()
        self.funded = self.chain.height
        expected = mine_history(self.chain, events // EVENTS_A_PAYMENT)
        gc.freeze()  # or collections over so many objects would show in the timings
        peer = bench.own(Peer(self.chain))
        used = bench.once([peer], "--source", "blocks", SHOP.address)
        check_same(used.confirmed, expected, "confirmed")
        self.daemon = bench.start([peer], SHOP.address)
        self.stored = self.daemon.wait("synced")["id"]
        check(self.stored >= 2 * len(expected), f"only {self.stored} events are stored")
        report(f"{events:,} events: the scan that stores them", used.wall, "s")
        report(f"{events:,} events: its peak memory", used.peak_mib, "MiB")
        report(f"{events:,} events: restart until `synced`",
               1000 * self.daemon.seconds_until_synced(), "ms")

    def take_turn(self):
        """Seconds, by what they were spent on."""
        block = self.chain.build(paid := self.chain.pay(SHOP.script))
        cpu, began = self.daemon.cpu_seconds(), time.monotonic()
        self.chain.submit(block)
        time.sleep(0.02)
        costs = {"new block to stdout": self.daemon.arrival("confirmed", paid) - began,
                 "new block, processor time": self.daemon.cpu_seconds() - cpu}
        after, began = self.daemon.events[-1]["id"] - PAGE, time.monotonic()
        lines = self.bench.cli_text("events", "--after", after).splitlines()
        costs[f"`events --after`, last {PAGE}"] = time.monotonic() - began
        check([json.loads(line)["id"] - after for line in lines[:PAGE]] == [*range(1, PAGE + 1)],
              "`events --after` gave other events")
        return costs

    def reorg(self):
        """Mines the last blocks' transactions again, a block later."""
        depth = min(REORG_DEPTH, self.chain.height - self.funded)
        blocks = [self.chain.blocks[header.hash] for header in self.chain.active[-depth:]]
        txs = [tx for block in blocks for tx in block.txs[1:]]
        rival = self.chain.fork(self.chain.height - depth)
        replacements = [rival.mine(), *(rival.mine(*block.txs[1:]) for block in blocks)]
        cpu, began = self.daemon.cpu_seconds(), time.monotonic()
        for block in replacements:
            self.chain.submit(block)
        self.daemon.wait("confirmed", txs[-1], height=rival.height)
        check_same(self.daemon.txids("reorged"), [tx.txid for tx in txs], "reorged")
        title = f"a reorg of {depth} blocks, {len(txs):,} transactions"
        report(title, 1000 * (time.monotonic() - began), "ms")
        report("  processor time each", 1e6 * (self.daemon.cpu_seconds() - cpu) / len(txs), "µs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="at least 1,000 (a million)")
    size = parser.parse_args().size
    if size < FEW:
        parser.error(f"--size must be at least {FEW}")
    print("the node is contrib/testpeer")
    with Bench() as one, Bench() as other:
        shops = Shop(one, FEW), Shop(other, size)
        few, many = zip(*([shop.take_turn() for shop in shops] for _ in range(TURNS)))
        for shop in shops:
            shop.reorg()
    for name in few[0]:
        before, after = (statistics.median(turn[name] for turn in turns) for turns in (few, many))
        report(f"{FEW:,} events: {name}", 1000 * before, "ms")
        report(f"{size:,} events: {name}", 1000 * after, "ms")
        report("  the ratio", after / before, at_most=SAME)


if __name__ == "__main__":
    main()
