"""BIP157: what a peer learns, and what happens when it lies or lags."""
from harness import MARK, SHOP, Case, txids
from harness.histories import key_hash_script, trade
from harness.relay import Gate, substitute, wait_until_quiet
from testpeer import STRANGER, wire
from testpeer.encoding import sized


class CompactFilters(Case):
    source = "filters"

    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.paid = self.blocks.pay(SHOP.script)
        self.block = self.blocks.mine(self.paid)
        self.blocks.skip(5)

    def liar(self):
        peer = self.peer(self.blocks)
        peer.falsify_filter(self.block, without=SHOP.script)
        return peer

    def assert_kept(self, daemon, *peers):
        self.wait_status(daemon, peers=len(peers), checked=self.blocks.height)
        self.assertNotIn("peer_omitted", daemon.warnings())
        self.assertEqual([peer.conduct.offences for peer in peers], [[]] * len(peers))

    def test_no_item_leaves_and_only_matching_blocks_are_fetched(self):
        txs = [self.paid, *trade(self.blocks, 3, gap=400)]
        peer = self.peer(self.blocks)
        self.assertEqual(self.once(peer, SHOP.address).txids(), txids(*txs))
        for command, payload in peer.heard:
            self.assertFalse(command.startswith("filter") or SHOP.script[2:] in payload, command)
        self.assertIn(len(peer.requested(wire.INV_BLOCK)), (7, 8))  # one may be a false positive
        self.assertEqual(peer.conduct.offences, [])

    def test_the_last_of_very_many_items_is_looked_for_from_the_first_block(self):
        lines = [f"script:{key_hash_script(number).hex()}" for number in range(90_000)]
        peer = self.peer(self.blocks)
        daemon = self.once(peer, "--since", self.blocks.height - 5, "--watch-file",
                           self.file("many.txt", [*lines, SHOP.address]))
        self.assertEqual(daemon.txids(), [self.paid.txid])

    def test_a_block_comes_from_another_peer_than_its_filter(self):
        peers = [self.peer(self.blocks), self.peer(self.blocks)]
        daemon = self.live(peers, MARK.address)
        self.wait_status(daemon, peers=2)
        self.mark(self.blocks, daemon)
        tip = self.blocks.tip.hash
        (sender,) = (peer for peer in peers if tip in peer.requested(wire.INV_BLOCK))
        self.assertNotIn(tip, [m.payload[1:33] for m in sender.told if m.command == "cfilter"])

    def test_a_filter_that_lacks_an_output_convicts_its_peer(self):
        liar, honest = self.liar(), self.peer(self.blocks)
        daemon = self.live([liar, honest], SHOP.address)
        daemon.wait("confirmed", self.paid)
        self.assertIn(liar.endpoint, daemon.wait("warning", code="peer_omitted")["message"])
        daemon.wait_until(lambda: not liar.links, "the liar to be dropped")
        self.assertEqual(honest.connections, 1)

    def test_so_does_one_that_lacks_a_strangers_output(self):
        block = self.blocks.mine(self.blocks.pay(STRANGER.script))
        liar = self.peer(self.blocks)
        liar.falsify_filter(block, without=STRANGER.script)
        daemon = self.once([liar, self.peer(self.blocks)], SHOP.address)
        [warning] = daemon.find("warning", code="peer_omitted")
        self.assertIn(liar.endpoint, warning["message"])

    def test_a_majority_of_liars_does_not_outvote_the_block(self):
        honest = self.peer(self.blocks)
        daemon = self.once([self.liar(), self.liar(), honest], "--quorum", 3, SHOP.address)
        self.assertEqual((daemon.txids(), honest.connections), ([self.paid.txid], 1))

    def test_a_filter_that_hides_a_spend(self):
        block = self.blocks.mine(swept := SHOP.sweep(self.paid, STRANGER.script))
        liar = self.peer(self.blocks)
        liar.falsify_filter(block, without=SHOP.script)
        daemon = self.once([liar, self.peer(self.blocks)], SHOP.address)
        self.assertEqual(daemon.txids(), txids(self.paid, swept))

    def test_a_difference_that_cannot_be_proven_bans_no_one(self):
        self.blocks.mine(other := self.blocks.pay(STRANGER.script))
        block = self.blocks.mine(STRANGER.sweep(other, MARK.script))
        odd, honest = self.peer(self.blocks), self.peer(self.blocks)
        odd.falsify_filter(block, without=STRANGER.script)  # a spent script, which no block shows
        self.blocks.mine(later := self.blocks.pay(SHOP.script))
        daemon = self.live([odd, honest], SHOP.address)
        self.assertEqual(daemon.txids(), txids(self.paid, later))
        self.assertIn(block.hash, odd.requested(wire.INV_BLOCK) + honest.requested(wire.INV_BLOCK))
        self.assert_kept(daemon, odd, honest)

    def test_a_filter_that_does_not_match_its_header_is_not_believed(self):
        true = self.block.hash + sized(self.blocks.filter(self.block.hash))
        peer = self.peer(self.blocks, down=substitute(true, self.block.hash + sized(b"\0")))
        daemon = self.start(peer, "--once", "--timeout", 2, SHOP.address)
        self.assertEqual(daemon.finish(), 0 if daemon.txids() else 1)
        second = self.once(self.peer(self.blocks), SHOP.address)
        self.assertEqual(daemon.txids() + second.txids(), [self.paid.txid])

    def test_headers_stored_from_a_liar_are_rolled_back(self):
        self.assertEqual(self.once(self.liar(), SHOP.address).txids(), [])
        self.blocks.mine(later := self.blocks.pay(SHOP.script))
        daemon = self.once(self.peer(self.blocks), SHOP.address)
        self.assertEqual(daemon.txids(), txids(self.paid, later))

    def test_a_lagging_index_bans_no_one(self):
        lagging, current = self.peer(self.blocks), self.peer(self.blocks)
        lagging.conduct.filter_height = 50
        daemon = self.start([lagging, current], SHOP.address)
        daemon.wait("confirmed", self.paid)
        lagging.conduct.filter_height = None
        self.assert_kept(daemon, lagging, current)

    def test_the_only_peer_is_asked_again_when_its_index_lags(self):
        peer = self.peer(self.blocks)
        daemon = self.live(peer, MARK.address)
        peer.conduct.filter_height = self.blocks.height
        self.blocks.mine(paid := self.blocks.pay(MARK.script))
        wait_until_quiet(peer)
        peer.conduct.filter_height = None
        daemon.wait("confirmed", paid)

    def test_a_reorg_during_the_sync_bans_no_one(self):
        gate = Gate(lambda message: message.command == "getcfilters")
        peers = [self.peer(self.blocks, up=gate), self.peer(self.blocks, up=gate)]
        daemon = self.start(peers, SHOP.address)
        gate.wait()
        self.blocks.rewind(6)
        self.blocks.skip(7)
        block = self.blocks.mine(self.paid)
        gate.open()
        daemon.wait("confirmed", self.paid, block=block.id)
        self.assert_kept(daemon, *peers)

    def test_a_peer_that_is_behind_is_not_asked_for_what_it_lacks(self):
        behind = self.peer(self.blocks.fork(100))
        daemon = self.once([behind, self.peer(self.blocks)], SHOP.address)
        self.assertEqual((daemon.txids(), behind.conduct.offences), ([self.paid.txid], []))
