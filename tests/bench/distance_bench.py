#!/usr/bin/env python3
"""A wallet with a payment in every block, scanned through bloom filters from 100 ms away.

Round trips are counted from the daemon's start to its end, so they include handshakes and headers.
"""
import argparse

from common import RECEIVING, Bench, check_same, node_name, report
from chains import busy_wallet
from distant_peer import DistantPeer
from harness import SHOP
from testpeer import wire
from testpeer.session import MAX_HEADERS

ROUND_TRIP = 0.1
WALLETS = {"one address": SHOP.address, "a descriptor, paid at its next index": RECEIVING}


def request_times(peers):
    """When each filtered block was asked for."""
    return [when for peer in peers for when, message in peer.asked if message.command == "getdata"
            for kind, _ in wire.parse_inventory(message.payload) if kind == wire.INV_FILTERED_BLOCK]


def tip_arrival(node, peers):
    tip = bytes.fromhex(node.rpc("getblockheader", node.rpc("getbestblockhash"), False))
    return min(when for peer in peers for when, message in peer.answered
               if message.command == "headers" and tip in message.payload)


def measure(bench, node, wallet, peer_count):
    quorum = min(peer_count, 2)
    print(f"{wallet}; peers: {peer_count}, quorum: {quorum}", flush=True)
    peers = [bench.own(DistantPeer(node, ROUND_TRIP)) for _ in range(peer_count)]
    bench.new_datadir()
    used = bench.once(peers, "--source", "bloom", "--quorum", quorum, WALLETS[wallet])
    check_same(used.confirmed, node.expected, "confirmed")
    requests, blocks, tip_known = request_times(peers), node.block_count, tip_arrival(node, peers)
    report("requests per block and quorum peer", len(requests) / blocks / quorum, at_most=1.5)
    report("blocks per round trip", blocks * ROUND_TRIP / used.wall, at_least=200)
    if blocks > MAX_HEADERS:
        report("blocks asked for while headers still arrive",
               sum(when < tip_known for when in requests), at_least=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=5000, help="(5,000)")
    blocks = parser.parse_args().blocks
    with Bench() as bench:
        node = busy_wallet(bench, blocks)
        print(f"{blocks:,} payments, round trips of {1000 * ROUND_TRIP:g} ms, {node_name(node)}")
        for wallet in WALLETS:
            for peer_count in (1, 2, 8):
                measure(bench, node, wallet, peer_count)


if __name__ == "__main__":
    main()
