"""A peer that is of no use is dialled less and less, and gives way to others."""
import time

from harness import SHOP, Case
from harness.relay import drop, wait_until_quiet


class Redialling(Case):
    def quitter(self, chain, command):
        """A peer that hangs up when it gets that command."""
        def hang_up(message):
            if message.command != command:
                return [message]
            peer.drop_connections()
            return []
        peer = self.peer(chain, up=hang_up)
        return peer

    def test_a_named_peer_that_hangs_up_on_requests_is_spared_and_warned_of_once(self):
        peer = self.quitter(self.chain(), "getdata")
        daemon = self.start(peer, "--source", "bloom", SHOP.address)
        self.assertIn(peer.endpoint, daemon.wait("warning", code="no_peers")["message"])
        self.assertLess(visits := peer.connections, 15)
        daemon.wait_until(lambda: peer.connections > visits, "another visit")
        time.sleep(12)  # a second warning would be due after 10 s
        self.assertEqual(daemon.warnings().count("no_peers"), 1)
        self.assertLess(len(daemon.stderr.splitlines()), 30)

    def test_a_found_peer_that_hangs_up_after_its_greeting_rests(self):
        chain = self.chain()
        seed, quitter = self.peer(chain), self.quitter(chain, "getheaders")
        seed.conduct.gossip = [("127.0.0.1", quitter.port)]
        began = time.monotonic()
        daemon = self.start(seed, SHOP.address, via="--seed-node")
        daemon.wait_until(lambda: quitter.connections >= 3, "a third visit")
        self.assertGreater(time.monotonic() - began, 6)

    def test_a_found_peer_that_falls_silent_is_not_dialled_again(self):
        def is_dropped():
            wait_until_quiet(seed)  # shows the daemon that its own network is up
            return silent.connections > len(silent.links)
        chain = self.chain()
        seed, silent = self.peer(chain), self.peer(chain, up=drop("getheaders", "ping"))
        seed.conduct.gossip = [("127.0.0.1", silent.port)]
        daemon = self.start(seed, SHOP.address, via="--seed-node")
        daemon.wait_until(is_dropped, "the silent peer to be dropped")
        time.sleep(3)  # a free place is filled within a second
        self.assertEqual(silent.connections, 1)

    def test_a_stale_tip_brings_in_a_peer_that_has_not_been_tried(self):
        stale_at = int(time.time()) + 15
        chain = self.chain(clock=stale_at - 2 * 90 * 60)
        chain.clock = stale_at - 90 * 60
        chain.mine()
        peers = [self.peer(chain) for _ in range(12)]
        peers[0].conduct.gossip = [("127.0.0.1", peer.port) for peer in peers[1:]]
        daemon = self.start(peers[0], SHOP.address, via="--seed-node")
        self.wait_status(daemon, peers=8)
        if "stale_tip" in daemon.warnings():
            self.skipTest("the tip went stale before every place was taken")
        daemon.wait("warning", code="stale_tip")
        daemon.wait_until(lambda: sum(peer.connections for peer in peers) > 8, "another peer")
        self.assertEqual(max(peer.connections for peer in peers), 1)
