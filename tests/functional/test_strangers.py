"""What `auto` tells peers that were merely found, and how far their word is taken."""
from harness import MARK, SHOP, Case, txids
from harness.histories import trade
from testpeer import Service, wire
from testpeer.server import hang_up

NO_FILTERS = Service.ALL & ~Service.FILTERS


class Strangers(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.txs = trade(self.blocks, 2)
        self.blocks.skip(1)

    def strangers(self, count, **options):
        return [self.peer(self.blocks, **options) for _ in range(count)]

    def assert_no_filter_shown(self, peers):
        self.assertEqual([peer.filters_loaded() for peer in peers], [[]] * len(peers))

    def test_they_are_asked_for_compact_filters(self):
        peers = self.strangers(2)
        daemon = self.live(peers, SHOP.address, via="--seed-node")
        daemon.wait("seen", self.blocks.send(self.blocks.pay(SHOP.script)))
        self.assertEqual((daemon.txids(), self.cli("status")["source"]),
                         (txids(*self.txs), "filters"))
        self.assert_no_filter_shown(peers)

    def test_whole_blocks_are_the_last_resort(self):
        peers = self.strangers(2, services=NO_FILTERS)
        daemon = self.once(peers, SHOP.address, f"txid:{self.txs[0].txid}", via="--seed-node")
        self.assertEqual(daemon.txids(), txids(*self.txs))
        self.assert_no_filter_shown(peers)

    def test_a_folder_that_used_a_bloom_filter_is_told_of_the_change(self):
        self.once(self.strangers(1), SHOP.address)
        daemon = self.once(self.strangers(2), SHOP.address, via="--seed-node")
        self.assertIn("--connect", daemon.wait("warning", code="limited_source")["message"])

    def test_once_fails_on_one_peers_word_and_the_next_run_checks_it(self):
        for source in ("bloom", "filters"):
            self.new_datadir()
            self.source = source
            daemon = self.once(self.strangers(1), "--timeout", 1, SHOP.address, via="--seed-node",
                               status=1)
            self.assertEqual((daemon.txids(), daemon.find("synced")), (txids(*self.txs), []))
            self.assertIn(f"blocks 1 to {self.blocks.height} are unchecked", daemon.stderr)
            self.once(self.strangers(1), SHOP.address, via="--seed-node")

    def test_once_does_not_take_one_peers_word_for_the_tip(self):
        daemon = self.once(self.strangers(1, services=NO_FILTERS), "--timeout", 1, SHOP.address,
                           via="--seed-node", status=1)
        self.assertIn(f"after {self.blocks.height} are unchecked", daemon.stderr)

    def test_once_waits_for_a_second_opinion(self):
        liar, *honest = self.strangers(3)
        liar.hide(self.txs[-1])
        daemon = self.start(liar, "--once", "--source", "bloom", SHOP.address, via="--seed-node")
        daemon.wait("warning", code="below_quorum")
        liar.inject(wire.addresses([("127.0.0.1", peer.port) for peer in honest], Service.ALL))
        self.assertEqual((daemon.finish(), daemon.txids()), (0, txids(*self.txs)))

    def test_a_quorum_of_one_is_the_users_choice(self):
        self.once(self.strangers(1), "--quorum", 1, SHOP.address, via="--seed-node")


class SpentNodes(Case):
    """With -maxuploadtarget, a node offers bloom filters and hangs up when they are used."""

    def spent(self, chain, **options):
        def hang_up_on_bloom(message):
            kinds = message.command == "getdata" and wire.parse_inventory(message.payload)[0][0]
            if message.command != "mempool" and kinds != wire.INV_FILTERED_BLOCK:
                return [message]
            for link in list(peer.links):
                hang_up(link)
            return []
        peer = self.peer(chain, up=hang_up_on_bloom, **options)
        return peer

    def assert_moves_on(self, chain, peer, daemon):
        self.assertIn("-maxuploadtarget", daemon.wait("warning", code="limited_source")["message"])
        self.mark(chain, daemon)
        self.assertEqual(self.cli("status")["source"], "filters")
        self.assertNotIn("no_peers", daemon.warnings())

    def test_auto_moves_to_compact_filters(self):
        chain = self.chain()
        peer = self.spent(chain)
        self.assert_moves_on(chain, peer, self.start(peer, MARK.address))

    def test_also_when_there_is_no_history_to_ask_for(self):
        chain = self.chain()
        peer = self.spent(chain)
        self.assert_moves_on(chain, peer, self.start(peer, "--since", 103, MARK.address))

    def test_a_real_node(self):
        node = self.node(whitelist=False, options=["-maxuploadtarget=1"])
        self.assert_moves_on(node, node, self.start(node, MARK.address))

    def test_with_no_source_left_the_warning_names_the_setting(self):
        daemon = self.start(self.spent(self.chain()), "--source", "bloom", MARK.address)
        self.assertIn("-maxuploadtarget", daemon.wait("warning", code="limited_source")["message"])
