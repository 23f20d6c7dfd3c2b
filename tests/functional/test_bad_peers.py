"""Garbage and floods from one peer, while another serves the chain."""
import contextlib
import random
import re
import threading
from pathlib import Path

from harness import MARK, PATIENCE, Case
from harness.relay import wait_until_quiet
from testpeer import Message, Service, wire
from testpeer.encoding import compact_size, uint
from testpeer.server import Server

COMMANDS = """version verack ping pong inv notfound headers merkleblock block tx addr addrv2 cfilter
    cfheaders cfcheckpt feefilter sendcmpct getdata getheaders reject unheardof""".split()
GROWTH_LIMIT = 24 << 20


def peak_memory(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10


class Deaf(Server):
    """Greets, and then sends 48 MB of pings without ever reading."""

    def __init__(self):
        self.go = threading.Event()
        self.done = threading.Event()
        super().__init__()

    def serve(self, link):
        greeting = [wire.version(Service.ALL, 0), Message("verack")]
        link.sendall(b"".join(wire.frame("regtest", message) for message in greeting))
        self.go.wait(PATIENCE)
        link.settimeout(3)  # the daemon may as well stop reading as hang up
        with contextlib.suppress(OSError):
            for _ in range(1500):
                link.sendall(wire.frame("regtest", Message("ping", bytes(8))) * 1000)
        self.done.set()


class BadPeers(Case):
    def setUp(self):
        super().setUp()
        # Memory that AddressSanitizer holds back would count as growth.
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
        self.blocks = self.chain()

    def start_beside(self, *bad):
        self.daemon = self.start([self.peer(self.blocks), *bad], "--quorum", 1, MARK.address)
        self.wait_status(self.daemon, peers=1 + len(bad), synced=True)
        self.memory = peak_memory(self.daemon)

    def assert_unharmed(self):
        last = self.mark(self.blocks, self.daemon)
        self.assertEqual(self.daemon.txids(), [last.txid])
        self.assertLess(peak_memory(self.daemon) - self.memory, GROWTH_LIMIT)

    def assert_survives(self, attacks):
        """Each attack, a list of messages, comes from a peer of its own."""
        peers = [self.peer(self.blocks) for _ in attacks]
        self.start_beside(*peers)
        for peer, messages in zip(peers, attacks):
            peer.inject(*messages)
            wait_until_quiet(peer)
        self.assert_unharmed()

    def assert_hangs_up(self, data):
        self.start_beside(bad := self.peer(self.blocks))
        (link,) = bad.links
        bad.inject(data)
        self.daemon.wait_until(lambda: link not in bad.links, "it to hang up")
        self.assert_unharmed()

    def test_another_networks_magic(self):
        self.assert_hangs_up(wire.frame("main", Message("ping", bytes(8))))

    def test_a_length_over_the_limit(self):
        self.assert_hangs_up(wire.frame("regtest", Message("block"))[:16] + uint(4_000_001, 8))

    def test_a_message_with_a_bad_checksum_has_no_effect(self):
        self.start_beside(bad := self.peer(self.blocks))
        bad.inject(wire.frame("regtest", Message("ping", b"original"))[:-8] + b"tampered")
        wait_until_quiet(bad)
        self.assertNotIn(b"tampered", bad.payloads("pong"))
        self.assert_unharmed()

    def test_empty_payloads(self):
        self.assert_survives([[Message(command)] for command in COMMANDS])

    def test_random_payloads(self):
        chance = random.Random(1)
        self.assert_survives([[Message(command, chance.randbytes(size)) for size in (90, 7, 900)]
                              for command in COMMANDS])

    def test_counts_that_promise_more_than_the_message_holds(self):
        header, huge = self.blocks.tip.raw(), compact_size(2**32 - 1)
        before_count = {"inv": b"", "headers": b"", "addr": b"", "addrv2": b"", "tx": uint(2, 4),
                        "block": header, "merkleblock": header + uint(1, 4),
                        "cfilter": bytes(33), "cfheaders": bytes(65)}
        self.assert_survives([[Message(command, start + huge)]
                              for command, start in before_count.items()])

    def test_floods_of_inv(self):
        chance = random.Random(2)
        self.assert_survives([
            [wire.inventory("inv", ((kind, chance.randbytes(32)) for _ in range(50_000)))
             for _ in range(10)] for kind in (wire.INV_TX, wire.INV_BLOCK)])

    def test_a_flood_of_addr(self):
        endpoints = [("127.0.0.1", self.peer(self.blocks).port)] * 1000
        self.assert_survives([[wire.addresses(endpoints, Service.ALL)] * 1000])

    def test_a_flood_of_headers_that_lead_nowhere(self):
        rival = self.blocks.fork(1)
        rival.skip(99)
        self.assert_survives([[wire.headers(rival.active[start:])] * 2000 for start in (2, 3)])

    def test_a_peer_that_pings_and_never_reads(self):
        deaf = self.own(Deaf())
        self.start_beside(deaf)
        deaf.go.set()
        self.daemon.wait_until(deaf.done.is_set, "the flood to end")
        self.assert_unharmed()
