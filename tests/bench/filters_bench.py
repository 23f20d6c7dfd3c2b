#!/usr/bin/env python3
"""A long scan through compact filters of mainnet's size, and a rescan from kept ones.

Eight test peers are 100 ms away, on lines of 1 to 16 Mbit/s. One leaves and one stalls. The share
of their bandwidth counts each filter once, and each line for as long as it works.
"""
import argparse
import itertools
import random
import threading
import time

from common import Bench, check, report
from distant_peer import DistantPeer
from harness import MARK, SHOP
from testpeer import Message, Peer, Regtest, hash256
from testpeer.encoding import Reader, sized, vector
from testpeer.gcs import compact_filter

MEGABITS = (1, 2, 3, 4, 6, 8, 12, 16)
LEAVES, STALLS = 5, 4  # indices
FILTER = compact_filter(bytes(32), {number.to_bytes(4, "big") for number in range(7600)})


def serving_filters(chain):
    """A peer that gives every block the same filter, which no one watched is in."""
    digest = hash256(FILTER)
    headers = list(itertools.accumulate(range(chain.height + 1), initial=bytes(32),
                                        func=lambda before, _: hash256(digest + before)))

    def answer(message):
        if not message.command.startswith("getcf"):
            return [message]
        stop = message.payload[-32:]
        first, last = Reader(message.payload[1:]).uint(4), chain.heights[stop]
        if message.command == "getcfcheckpt":
            replies = [("cfcheckpt", stop + vector(headers[1001:last + 2:1000]))]
        elif message.command == "getcfheaders":
            replies = [("cfheaders", stop + headers[first] + vector([digest] * (last + 1 - first)))]
        else:
            replies = [("cfilter", chain.at(height).hash + sized(FILTER))
                       for height in range(first, last + 1)]
        peer.inject(*(Message(command, b"\0" + payload) for command, payload in replies))
        return []

    peer = Peer(chain, up=answer)
    peer.network, peer.at = chain.network, chain.at
    return peer


def over_slow_lines(bench, chain, *options):
    speeds = [megabits * 125_000 for megabits in MEGABITS]
    lines = [bench.own(DistantPeer(bench.own(serving_filters(chain)), 0.1, speed))
             for speed in speeds]
    needed = chain.height * len(FILTER)
    ends = {LEAVES: needed / sum(speeds) / 3, STALLS: needed / sum(speeds) / 2}
    threading.Timer(ends[LEAVES], lines[LEAVES].stop).start()
    threading.Timer(ends[STALLS], setattr, (lines[STALLS], "bytes_per_second", 0)).start()
    used = bench.once(lines, "--source", "filters", *options, SHOP.address)
    capacity = sum(speed * ends.get(index, used.wall) for index, speed in enumerate(speeds))
    report("share of the summed bandwidth", needed / capacity, at_least=0.85)
    report("peak memory", used.peak_mib, "MiB", at_most=48)


def from_kept_filters(bench, chain, scripts):
    dice, peers = random.Random(scripts), [bench.own(serving_filters(chain)) for _ in range(2)]
    listing = bench.file(f"script:0014{dice.randbytes(20).hex()}" for _ in range(scripts))
    daemon = bench.start(peers, "--source", "filters", "--keep-filters", "--no-mempool",
                         "--since", chain.height + 1, "--watch-file", listing)
    daemon.arrival("synced")
    began, cpu = time.monotonic(), daemon.cpu_seconds()
    bench.cli("rescan", "--since", 1)
    daemon.wait_until(lambda: len(daemon.find("synced")) == 2, "the rescan")
    wall = daemon.arrival("synced") - began
    check(not any(peer.payloads("getcfilters") for peer in peers), "a peer was asked for filters")
    report(f"rescan for {scripts:,} scripts, each filter", 1e6 * wall / chain.height, "µs")
    report("  cores in use", (daemon.cpu_seconds() - cpu) / wall)
    daemon.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=10_000, help="(10,000)")
    blocks = parser.parse_args().blocks
    chain = Regtest()
    chain.clock = int(time.time()) - blocks
    chain.skip(blocks)
    with Bench() as bench:
        print(f"{blocks:,} filters of {len(FILTER):,} bytes")
        over_slow_lines(bench, chain)
        bench.new_datadir()
        print("the same with --keep-filters")
        over_slow_lines(bench, chain, "--keep-filters", MARK.address)
        for scripts in (1000, 100_000):
            from_kept_filters(bench, chain, scripts)


if __name__ == "__main__":
    main()
