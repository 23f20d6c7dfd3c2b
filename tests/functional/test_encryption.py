"""BIP324 against a real node, and peers without it. The unit tests have the details."""
from harness import MARK, SHOP, Case, txids
from harness.histories import trade
from harness.relay import Wire
from receivers import Socks


class Encrypted(Case):
    def setUp(self):
        super().setUp()
        self.server = self.node()
        if not self.server.encrypts:
            self.skipTest("this node has no BIP324: set $BITCOIND to Bitcoin Core 27 or later")
        self.txs = trade(self.server, 3, gap=50)  # the keys change after 224 packets

    def assert_scans_encrypted(self, peer, *args):
        daemon = self.live(peer, SHOP.address, *args)
        self.assertEqual(daemon.txids(), txids(*self.txs))
        (ours,) = self.cli("peers")
        self.assertEqual(ours["transport"], "v2")
        self.assertIn(ours["session_id"], [p["session_id"] for p in self.server.rpc("getpeerinfo")])

    def test_nothing_crosses_in_the_clear(self):
        self.assert_scans_encrypted(wire := self.own(Wire(self.server)))
        for plain in (b"version", b"filterload", SHOP.script):
            self.assertNotIn(plain, wire.carried)

    def test_through_a_proxy(self):
        proxy = self.own(Socks(self.server))
        self.assert_scans_encrypted(self.server, "--proxy", proxy.endpoint)
        self.assertTrue(proxy.targets)

    def test_a_handshake_that_comes_a_byte_at_a_time(self):
        def singly(offset, data):
            return [data[i:i + 1] for i in range(len(data))] if offset < 4500 else [data]
        self.assert_scans_encrypted(self.own(Wire(self.server, singly)))

    def test_a_changed_packet_costs_only_the_connection(self):
        def spoil(offset, data):
            if wire.connections > 1 or offset + len(data) < 8000:
                return [data]
            return [data[:-1] + bytes([data[-1] ^ 1])]
        self.assert_scans_encrypted(wire := self.own(Wire(self.server, spoil)))
        self.assertGreater(wire.connections, 1)


class Plain(Case):
    def test_a_v1_peer_is_offered_one_opening_ever(self):
        chain = self.chain()
        peer = self.peer(chain)
        self.once(peer, MARK.address)
        daemon = self.live(peer, MARK.address)
        peer.drop_connections()
        self.mark(chain, daemon)
        self.assert_fields(self.cli("peers")[0], transport="v1", session_id=None)
        self.assertEqual(peer.turned_away, 1)
