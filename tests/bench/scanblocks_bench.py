#!/usr/bin/env python3
"""Bitcoin Core's time for one compact filter of 8,000 elements, over that of each kernel here.

Core's time is that of `scanblocks` over the heavy chain, less that over its last block alone, so
that reading the descriptors does not count.
"""
import re
import statistics
import subprocess
import time

from chains import quiet_wallet
from common import Bench, node_name, report
from harness import BUILD
from harness.histories import key_hash_script
from scan_bench import SHAPES

TARGETS = {1000: 4, 100_000: 10}


def core_microseconds(node, scripts, blocks):
    descriptors = [f"raw({key_hash_script(number).hex()})" for number in range(scripts)]
    tip = node.rpc("getblockcount")

    def seconds_from(height):
        began = time.monotonic()
        node.rpc("scanblocks", "start", descriptors, height)
        return time.monotonic() - began

    runs = [seconds_from(tip - blocks + 1) - seconds_from(tip) for _ in range(3)]
    return 1e6 * statistics.median(runs) / (blocks - 1)


def kernel_microseconds(figures, scripts):
    section = re.search(rf"^{scripts} scripts, filters of 8000 elements\n((?: .*\n)+)", figures,
                        re.MULTILINE)[1]
    return re.findall(r"^  (\w+) +([\d.]+) us", section, re.MULTILINE)


def main():
    with Bench() as bench:
        node = quiet_wallet(bench, "heavy", *SHAPES["heavy"])
        print(node_name(node))
        if "scanblocks" not in node.rpc("help") or not (BUILD / "bench-gcs").exists():
            print("  skipped: it needs a node with `scanblocks`, and `make bench-gcs`")
            return
        figures = subprocess.run([BUILD / "bench-gcs"], check=True, capture_output=True,
                                 text=True).stdout
        for scripts, target in TARGETS.items():
            core = core_microseconds(node, scripts, SHAPES["heavy"][0])
            report(f"{scripts:,} scripts: the node, for each filter", core, "us")
            for kernel, ours in kernel_microseconds(figures, scripts):
                report(f"  over {kernel}", core / float(ours), "times",
                       at_least=None if kernel == "portable" else target)


if __name__ == "__main__":
    main()
