#!/usr/bin/env python3
"""Writes a network's built-in tables anew from your own node: checkpoints, the pinned block,
minimum work, filter-header checkpoints and fixed seeds.

    contrib/make_tables.py bitcoin-cli -signet

The node must be synced, with -blockfilterindex. Onion seeds need a node that reaches Tor.
"""
import argparse
import ipaddress
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RETARGET_INTERVAL = 2016
FILTER_INTERVAL = 1000
FULL_NODE, COMPACT_FILTERS = 0x9, 0x40
SEEDS_OF_A_KIND = {"ipv4": 200, "ipv6": 60, "onion": 200}
TABLES = Path(__file__).resolve().parent.parent / "src/bitcoin/tables"


@dataclass(frozen=True)
class Block:
    height: int
    time: int
    hash: str
    work: int


@dataclass(frozen=True)
class Seed:
    host: str
    port: int
    serves_filters: bool


@dataclass(frozen=True)
class Tables:
    network: str
    checkpoints: list[Block]
    pinned: tuple[int, str]
    minimum_work: int
    filter_headers: dict[int, str]
    seeds: list[Seed]


class Node:
    def __init__(self, command: list[str]) -> None:
        self.command = command

    def text(self, *words: object) -> str:
        return subprocess.run([*self.command, *map(str, words)], check=True, text=True,
                              stdout=subprocess.PIPE).stdout.strip()

    def json(self, *words: object) -> Any:
        return json.loads(self.text(*words))

    def block(self, height: int) -> Block:
        header = self.json("getblockheader", self.text("getblockhash", height))
        return Block(height, header["time"], header["hash"], int(header["chainwork"], 16))


def spaced(step: int, last: int, most: int) -> list[int]:
    """About `most` multiples of `step`, from 0 to the last that fits. A stored chain keeps the
    stretches between checkpoints, so the others stay the same while the chain grows."""
    stride = step * 10
    while last // stride > most:
        stride *= 5
    return sorted({*range(0, last + 1, stride), last - last % step})


def kind_and_group(host: str) -> tuple[str, str]:
    """The kind is empty for an address that spvd cannot dial."""
    if host.endswith(".onion"):
        return "onion", host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "", host
    group = address.packed[:2 if address.version == 4 else 4].hex()
    return f"ipv{address.version}" if address.is_global else "", group


def choose_seeds(candidates: list[Seed]) -> list[Seed]:
    """One for each network group. Those that serve filters go first, then the earlier ones."""
    kinds: dict[str, dict[str, Seed]] = {kind: {} for kind in SEEDS_OF_A_KIND}
    for seed in sorted(candidates, key=lambda seed: not seed.serves_filters):
        kind, group = kind_and_group(seed.host)
        if kind and len(kinds[kind]) < SEEDS_OF_A_KIND[kind]:
            kinds[kind].setdefault(group, seed)
    return [seed for groups in kinds.values()
            for seed in sorted(groups.values(), key=lambda seed: seed.host)]


def read_tables(node: Node, depth: int) -> Tables:
    info = node.json("getblockchaininfo")
    if info["initialblockdownload"] or info["blocks"] <= depth:
        sys.exit(f"the node is not synced, or has no block under {depth} others")
    pinned = node.block(info["blocks"] - depth)
    peers = sorted(node.json("getnodeaddresses", 0), key=lambda peer: -int(peer["time"]))
    return Tables(
        {"test": "testnet3"}.get(info["chain"], info["chain"]),
        [node.block(height) for height in spaced(RETARGET_INTERVAL, pinned.height - 1, 100)],
        (pinned.height, pinned.hash), pinned.work,
        {height: node.json("getblockfilter", node.block(height).hash)["header"]
         for height in spaced(FILTER_INTERVAL, pinned.height, 200)[1:]},
        choose_seeds([Seed(peer["address"], peer["port"], bool(peer["services"] & COMPACT_FILTERS))
                      for peer in peers if peer["services"] & FULL_NODE == FULL_NODE]))


def render(tables: Tables, credit: str) -> str:
    rows = {
        "checkpoint": [f'{block.height}, {block.time}, "{block.hash}", "{block.work:x}"'
                       for block in tables.checkpoints],
        "filter_checkpoint": [f'{height}, "{header}"'
                              for height, header in sorted(tables.filter_headers.items())],
        "fixed_seed": [f'"{seed.host}", {seed.port}, {str(seed.serves_filters).lower()}'
                       for seed in tables.seeds],
    }
    lines = [f"/* For network.c alone; contrib/make_tables.py writes it anew.\n * {credit} */",
             "// clang-format off", "#pragma once", "", '#include "spv/bitcoin/network.h"', ""]
    fields = [f".pinned_height = {tables.pinned[0]}", f'.pinned_hash = "{tables.pinned[1]}"',
              f'.minimum_work = "{tables.minimum_work:x}"']
    for kind, entries in rows.items():
        if entries:
            name = f"{tables.network}_{kind}s"
            lines += [f"static const struct {kind} {name}[] = {{",
                      *(f"    {{{entry}}}," for entry in entries), "};", ""]
            fields.append(f".{kind}s = {name}, .{kind}_count = {len(entries)}")
    lines += [f"#define {tables.network.upper()}_TABLES \\", "    " + ", \\\n    ".join(fields)]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--depth", type=int, default=RETARGET_INTERVAL,
                        help="trust no block with fewer than this above it (%(default)s)")
    parser.add_argument("--folder", type=Path, default=TABLES, help="where NETWORK.h goes")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the node's client and options")
    options = parser.parse_args()
    try:
        tables = read_tables(Node(options.command or ["bitcoin-cli"]), options.depth)
        path = options.folder / f"{tables.network}.h"
        path.write_text(render(tables, "All of it is from one full node."))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    print(f"{path}: {len(tables.checkpoints)} checkpoints, {len(tables.filter_headers)} filter "
          f"headers and {len(tables.seeds)} seeds, up to block {tables.pinned[0]}")


if __name__ == "__main__":
    main()
