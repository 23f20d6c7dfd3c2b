#!/usr/bin/env python3
"""Time and memory for many addresses, derived or listed in a file, through compact filters.

Each set is measured at a tenth of its size too. Growth counts as linear up to 12 times.
"""
import argparse
import statistics

from common import CHAINS, RECEIVING, Bench, check, check_same, node_name, report
from harness.histories import key_hash_script
from testpeer import Output, address

LINEAR = 12
RESTARTS = 3
LAST_USED = 7  # of the descriptor's indexes
OTHER_BLOCKS, OTHER_OUTPUTS = 20, 4000


def address_file(count, first=0):
    path = CHAINS / f"addresses-{first}-{count}.txt"
    if not path.exists():
        CHAINS.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text("".join(f"{address(key_hash_script(first + n))}\n" for n in range(count)))
        draft.rename(path)
    return path


def mine_payments(bench, node, size):
    """Returns txids by the place in the file that they pay, and those that pay the descriptor."""
    node.fund()
    for block in range(OTHER_BLOCKS):
        first = size + block * OTHER_OUTPUTS
        node.mine(node.pay_many([Output(1, key_hash_script(first + offset))
                                 for offset in range(OTHER_OUTPUTS)]))

    def pay(script):
        return node.mine(node.pay(script)).txs[1].txid
    places = (0, size // 10 - 1, size // 10, size // 2, size - 1)
    listed = {place: pay(key_hash_script(place)) for place in places}
    derived = [pay(script) for script in bench.receiving_scripts(LAST_USED + 1)]
    node.wait_for_filters()
    return listed, derived


def watched_count(bench):
    if (items := bench.cli("status")["watches"]) > 1:
        return items
    return bench.cli("list")[0]["branches"][0]["last"] + 1


def time_restart(bench, node, options, count):
    """Returns seconds and peak MiB."""
    daemon = bench.start([node], *options)
    seconds, peak = daemon.seconds_until_synced(), daemon.mib("VmHWM")
    check(watched_count(bench) == count, "a restart watches another number of addresses")
    daemon.stop()
    check(not daemon.txids(), "a restart reported a payment again")
    return seconds, peak


def measure(bench, node, kind, count, expected):
    if kind == "derived":
        options = ["--source", "filters", "--gap-limit", count - LAST_USED - 1, RECEIVING]
    else:
        options = ["--source", "filters", "--watch-file", address_file(count)]
    bench.new_datadir()
    used = bench.once([node], *options)
    check_same(used.confirmed, expected, "confirmed")
    restart, peak = map(statistics.median,
                        zip(*(time_restart(bench, node, options, count) for _ in range(RESTARTS))))
    title, limit = f"{count:,} {kind}", 200 if count <= 1_000_000 else None
    report(f"{title}: first scan", used.wall, "s")
    report(f"{title}: its peak memory", used.peak_mib, "MiB", at_most=limit)
    report(f"{title}: restart until `synced`", restart, "s",
           at_most=1 if kind == "derived" and count <= 100_000 else None)
    report(f"{title}: its peak memory", peak, "MiB", at_most=limit)
    return {"first scan": used.wall, "restart": restart, "memory": max(peak, used.peak_mib)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="at least 1,000 (a million)")
    size = parser.parse_args().size
    if size < 1000:
        parser.error("--size must be at least 1000")
    with Bench() as bench:
        node = bench.node()
        listed, derived = mine_payments(bench, node, size)
        print(f"{node.height} blocks, {node_name(node)}")
        for kind in ("derived", "listed"):
            few, many = (
                measure(bench, node, kind, count, derived if kind == "derived" else
                        [txid for place, txid in listed.items() if place < count])
                for count in (size // 10, size))
            for name in few:
                report(f"ten times as many {kind}: {name}", many[name] / few[name], "times",
                       at_most=LINEAR)


if __name__ == "__main__":
    main()
