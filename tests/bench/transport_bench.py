#!/usr/bin/env python3
"""Times a first scan over an encrypted link and over a plain one, in turns, and prints medians.

The node is restarted with and without -v2transport, so it must be Bitcoin Core 26 or later.
"""
import argparse
import statistics

from common import Bench, check_same, node_name, report
from scan_bench import Scan

NAMES = ("long-bloom", "long-filters", "heavy-bloom", "heavy-blocks")


def scan_once(bench, scan):
    bench.new_datadir()
    before, used = scan.node.cpu_seconds(), bench.once(scan.peers, *scan.options)
    check_same(used.confirmed, scan.node.expected, "confirmed")
    return used.wall, used.cpu, scan.node.cpu_seconds() - before, used.peak_mib, scan.reference()


def measure(bench, name, scale, runs):
    scan, uses = Scan(bench, name, scale), ([], [])
    print(f"{name}: {scan.blocks:,} blocks, {node_name(scan.node)}, runs: {runs}", flush=True)
    if not scan.node.encrypts:
        print("  skipped: this node has no BIP324")
        return
    for _ in range(runs):
        for encrypted in (0, 1):
            scan.node.restart(f"-v2transport={encrypted}")
            scan_once(bench, scan)  # warms the node's caches
            uses[encrypted].append(scan_once(bench, scan))
    v1, v2 = ([statistics.median(column) for column in zip(*side)] for side in uses)
    report("over v1", v1[0], "s")
    report("wall time over the floor, v1", v1[0] / v1[4])
    report("wall time over the floor, v2", v2[0] / v2[4])
    report("the node's processor time over the floor, v2", v2[2] / v2[4])
    report("wall time, v2 over v1", v2[0] / v1[0], at_most=1.1)
    report("spvd's processor time, v2 over v1", v2[1] / v1[1])
    report("the node's processor time, v2 over v1", v2[2] / v1[2])
    report("peak memory over v2", v2[3], "MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"({', '.join(NAMES)})")
    parser.add_argument("--scale", type=float, default=0.2, help="share of each chain (0.2)")
    parser.add_argument("--runs", type=int, default=3, help="(3)")
    options = parser.parse_args()
    for name in options.names or NAMES:
        with Bench() as bench:
            measure(bench, name, options.scale, options.runs)


if __name__ == "__main__":
    main()
