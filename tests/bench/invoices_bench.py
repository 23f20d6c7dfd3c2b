#!/usr/bin/env python3
"""What stored invoices cost a running daemon: making one more, and a new block.

The folder is in memory, since each invoice syncs the disk once. bench-shop times that sync.
"""
import argparse
import json
import statistics
import tempfile
import time

from common import RECEIVING, Bench, check, report
from harness import SHOP
from receivers import Api
from testpeer import Peer, Regtest

BATCH, TURNS = 1000, 21
ORDER = {"sats": 5000, "expires_in": 86400}


def time_blocks(chain, daemon):
    """The median milliseconds of the daemon's CPU for a block that pays another item."""
    times = []
    for _ in range(TURNS):
        before = daemon.cpu_seconds()
        chain.mine(paid := chain.pay(SHOP.script))
        daemon.arrival("confirmed", paid)
        times.append(1000 * (daemon.cpu_seconds() - before))
    return statistics.median(times)


def time_invoices(api):
    times = []
    for _ in range(BATCH):
        began = time.monotonic()
        check("result" in api.call("invoice", ORDER), "an invoice was refused")
        times.append(1000 * (time.monotonic() - began))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=100_000, help="(100,000)")
    parser.add_argument("--source", default="auto", help="(auto)")
    options = parser.parse_args()
    tempfile.tempdir = "/dev/shm"
    with Bench() as bench:
        chain = Regtest()
        chain.fund()
        daemon = bench.start([bench.own(Peer(chain))], "--source", options.source, RECEIVING,
                             SHOP.address)
        daemon.arrival("synced")
        api = Api(bench.datadir / "regtest/spvd.sock")
        report("a block's CPU, with no invoice", time_blocks(chain, daemon), "ms")
        batch = json.dumps([{"jsonrpc": "2.0", "id": i, "method": "invoice", "params": ORDER}
                            for i in range(BATCH)])
        began = time.monotonic()
        for _ in range(options.invoices // BATCH):
            check("result" in json.load(api.ask("/rpc", batch))[-1], "an invoice was refused")
        report("invoices a second, in batches", options.invoices / (time.monotonic() - began))
        times = time_invoices(api)
        report(f"one more after {options.invoices:,}: median", statistics.median(times), "ms",
               at_most=5)
        report("  the slowest", max(times), "ms")
        cost = time_blocks(chain, daemon)
        report(f"a block's CPU, by {bench.cli('status')['source']}", cost, "ms")


if __name__ == "__main__":
    main()
