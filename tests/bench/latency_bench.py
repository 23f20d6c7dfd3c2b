#!/usr/bin/env python3
"""How soon a new block reaches stdout, and what an idle daemon costs, against a real node.

The clock starts when the node's announcement passes a relay, whose own delay counts against spvd.
"""
import argparse
import statistics
import time

from common import Bench, check, check_same, node_name, report
from harness import SHOP, SOURCES, Relay

PAUSE = 0.05  # between blocks, so that each finds the daemon at rest


def time_block(node, relay, daemon):
    """Returns the payment, and the milliseconds that it took."""
    block = node.build(paid := node.pay(SHOP.script))
    announced = []

    def stamp(message):
        if message.command in ("headers", "inv") and (
                block.header.raw() in message.payload or block.hash in message.payload):
            announced.append(time.monotonic())
        return [message]
    relay.down = stamp
    node.submit(block)
    time.sleep(PAUSE)
    return paid, 1000 * (daemon.arrival("confirmed", paid) - announced[0])


def measure_blocks(bench, node, source, count):
    bench.new_datadir()
    node.mine()
    node.wait_for_filters()
    relay = bench.own(Relay(node))
    daemon = bench.start([relay], "--source", source, "--since", node.height, SHOP.address)
    daemon.arrival("synced")
    payments, delays = zip(*(time_block(node, relay, daemon) for _ in range(count)))
    daemon.stop()
    check_same(daemon.txids(), [tx.txid for tx in payments], "confirmed")
    report(f"announcement to stdout, {source}: median", statistics.median(delays), "ms", at_most=20)
    report("  the slowest", max(delays), "ms")


def measure_idling(bench, node, seconds):
    bench.new_datadir()
    daemon = bench.start([node], SHOP.address)
    daemon.arrival("synced")
    time.sleep(1)
    began, used = time.monotonic(), daemon.cpu_seconds()
    time.sleep(seconds)
    share = (daemon.cpu_seconds() - used) / (time.monotonic() - began)
    check(bench.cli("status")["peers"] == 1, "the idle daemon lost its peer")
    node.mine(paid := node.pay(SHOP.script))
    daemon.arrival("confirmed", paid)
    report(f"share of a core, idle for {seconds:g} s", 100 * share, "%", at_most=0.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=100, help="for each source, 1 to 300 (100)")
    parser.add_argument("--idle", type=float, default=60, metavar="SECONDS", help="(60)")
    options = parser.parse_args()
    if not 1 <= options.blocks <= 300:
        parser.error("--blocks must be from 1 to 300")
    with Bench() as bench:
        node = bench.node()
        node.fund()
        print(f"{options.blocks} new blocks, each with a payment, {node_name(node)}")
        for source in SOURCES:
            measure_blocks(bench, node, source, options.blocks)
        measure_idling(bench, node, options.idle)


if __name__ == "__main__":
    main()
