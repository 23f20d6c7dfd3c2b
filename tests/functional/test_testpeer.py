"""The test peer stands in for a node in most tests, so its answers are compared with a node's."""
import itertools
import socket

from harness import PATIENCE, SHOP, Case
from testpeer import STRANGER, Bloom, Message, wire
from testpeer.encoding import ZERO_HASH, sized, uint, vector

ANSWERS = {"headers", "merkleblock", "tx", "block", "notfound", "cfilter", "cfcheckpt"}


def answers(peer, requests):
    """Shakes hands, sends the requests, and returns what they bring."""
    with socket.create_connection(("127.0.0.1", peer.port), PATIENCE) as link:
        with link.makefile("rb") as stream:
            def exchange(messages, until):
                link.sendall(b"".join(wire.frame("regtest", message) for message in messages))
                incoming = wire.read_messages(stream)
                return list(itertools.takewhile(lambda m: m.command != until, incoming))

            exchange([wire.version(0, 0)], until="verack")
            replies = exchange([Message("verack"), *requests, Message("ping", bytes(8))], "pong")
    return [reply for reply in replies if reply.command in ANSWERS]


class Fidelity(Case):
    def test_answers_equal_those_of_a_node(self):
        node = self.node()
        paid = node.pay(SHOP.script)
        blocks = [node.mine(*(node.pay(STRANGER.script) for _ in range(5)), paid),
                  node.mine(SHOP.sweep(paid, STRANGER.script)), node.mine()]
        node.wait_for_filters()
        bloom = Bloom(bytearray(500), functions=5, tweak=7, flags=1)
        bloom.add(SHOP.script[2:])
        kinds = (wire.INV_FILTERED_BLOCK, wire.INV_BLOCK, wire.INV_BLOCK | wire.INV_WITNESS)
        requests = [
            Message("filterload", sized(bytes(bloom.bits)) + uint(5, 4) + uint(7, 4) + b"\1"),
            Message("getheaders", uint(0, 4) + vector([ZERO_HASH, node.at(90).hash]) + ZERO_HASH),
            Message("getheaders", uint(0, 4) + vector([ZERO_HASH]) + node.at(3).hash),
            Message("getheaders", uint(0, 4) + vector([]) + node.at(50).hash),
            wire.inventory("getdata", [(kind, block.hash) for kind in kinds for block in blocks]),
            wire.inventory("getdata", [(wire.INV_TX, ZERO_HASH), (wire.INV_BLOCK, ZERO_HASH)]),
            Message("getcfilters", b"\0" + uint(100, 4) + node.tip.hash),
            Message("getcfcheckpt", b"\0" + node.tip.hash),
        ]
        expected = answers(self.relay(node), requests)
        self.assertEqual({message.command for message in expected}, ANSWERS)
        self.assertEqual(answers(self.peer(node), requests), expected)
