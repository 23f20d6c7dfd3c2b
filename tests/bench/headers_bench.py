#!/usr/bin/env python3
"""What a longer chain costs in memory, on disk and at a restart. Only its end is scanned."""
import argparse
import statistics

from common import Bench, check, check_same, report
from harness import SHOP
from header_peer import HeaderPeer, coinbase
from testpeer import show

SCANNED, RESTARTS = 10, 5


def time_restart(bench, peer, options):
    """Returns seconds and peak MiB."""
    daemon = bench.start([peer], *options)
    seconds, peak = daemon.seconds_until_synced(), daemon.mib("VmHWM")
    daemon.stop()
    check(daemon.find("synced", height=peer.height, block=show(peer.tip)), "another tip")
    check(not daemon.txids(), "a restart reported a payment again")
    return seconds, peak


def measure(bench, height):
    """Returns the peak MiB of the first run and of a restart."""
    peer, scanned = bench.own(HeaderPeer(height)), range(height - SCANNED + 1, height + 1)
    options = ["--source", "bloom", "--since", scanned[0], SHOP.address]
    bench.new_datadir()
    used = bench.once([peer], *options)
    check_same(used.confirmed, [coinbase(number).txid for number in scanned], "confirmed")
    restart, peak = map(statistics.median,
                        zip(*(time_restart(bench, peer, options) for _ in range(RESTARTS))))
    stored = sum(path.stat().st_size for path in bench.datadir.rglob("*") if path.is_file())
    title = f"{height:,} headers"
    report(f"{title}: first run", used.wall, "s")
    report(f"{title}: its peak memory", used.peak_mib, "MiB")
    report(f"{title}: restart until `synced`", 1000 * restart, "ms", at_most=200)
    report(f"{title}: its peak memory", peak, "MiB")
    report(f"{title}: data folder, per header", stored / height, "bytes", at_most=100)
    return used.peak_mib, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="at least 1,000 (a million)")
    size = parser.parse_args().size
    if size < 1000:
        parser.error("--size must be at least 1000")
    print("the node is the benchmark's own header peer")
    with Bench() as bench:
        short, long = measure(bench, size // 10), measure(bench, size)
    for when, few, many in zip(("first run", "restart"), short, long):
        report(f"more memory for ten times as many: {when}", many - few, "MiB", at_most=4)


if __name__ == "__main__":
    main()
