"""Compact filters in bulk: comparing peers by checkpoints, and keeping what was verified."""
from harness import MARK, SHOP, Case, txids
from harness.histories import WALLET, trade, wallet_scripts
from harness.relay import Gate, drop
from testpeer import STRANGER, Service


def asked(peers, command):
    return [payload for peer in peers for payload in peer.payloads(command)]


def hashes_sent(peers):
    return sum((len(m.payload) - 66) // 32 for peer in peers for m in peer.told
               if m.command == "cfheaders")


class Checkpoints(Case):
    source = "filters"

    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.blocks.skip(1200)
        self.block = self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        self.blocks.skip(1750)
        self.txs = [paid, *trade(self.blocks, 1)]
        # Now, since a peer that works them out on a busy machine is too late for the quorum.
        self.blocks.filter_headers(self.blocks.tip.hash, {})

    def test_each_hash_is_fetched_once_and_each_filter_too(self):
        peers = [self.peer(self.blocks) for _ in range(3)]
        daemon = self.once(peers, "--quorum", 3, SHOP.address)
        self.assertEqual((daemon.txids(), daemon.warnings()), (txids(*self.txs), []))
        self.assertTrue(all(peer.payloads("getcfcheckpt") for peer in peers))
        # Three times as many without checkpoints; a few more if a busy machine makes a peer late.
        self.assertLess(hashes_sent(peers), 1.5 * self.blocks.height)
        self.assertLess(sum(m.command == "cfilter" for peer in peers for m in peer.told),
                        1.2 * self.blocks.height)

    def test_a_liar_is_found_whoever_supplies_the_hashes(self):
        for order in (1, -1):
            self.new_datadir()
            liar = self.peer(self.blocks)
            liar.falsify_filter(self.block, without=SHOP.script)
            daemon = self.once([liar, self.peer(self.blocks)][::order], SHOP.address)
            self.assertEqual(daemon.txids(), txids(*self.txs))
            self.assertIn(liar.endpoint, daemon.wait("warning", code="peer_omitted")["message"])

    def test_one_dissent_outweighs_a_quorum_of_liars(self):
        for honest_at in range(3):
            self.new_datadir()
            peers = [self.peer(self.blocks) for _ in range(3)]
            for liar in peers[:honest_at] + peers[honest_at + 1:]:
                liar.falsify_filter(self.block, without=SHOP.script)
                liar.up = Gate(lambda message: message.command == "getcfcheckpt")
            daemon = self.start(peers, "--once", SHOP.address)
            daemon.wait_until(lambda: peers[honest_at].payloads("getcfcheckpt"), "its checkpoints")
            for liar in peers[:honest_at] + peers[honest_at + 1:]:
                liar.up.open()
            self.assertEqual((daemon.finish(), peers[honest_at].connections), (0, 1))
            self.assertGreater(hashes_sent(peers), 4500, "the last two sections are compared")

    def test_a_start_in_the_middle_of_a_section(self):
        peers = [self.peer(self.blocks), self.peer(self.blocks)]
        daemon = self.once(peers, "--checkpoint", self.blocks.checkpoint(1200), SHOP.address)
        self.assertEqual(daemon.txids(), txids(*self.txs))


class LongAbsences(Case):
    def leave_a_gap_with_a_conflict(self):
        chain = self.chain()
        pruned = self.peer(chain, services=Service.ALL & ~Service.NETWORK)
        daemon = self.live(pruned, MARK.address)
        daemon.wait("seen", waiting := chain.send(chain.pay(MARK.script)))
        daemon.stop()
        chain.mine(chain.double_spend(waiting))
        chain.skip(300)
        daemon = self.start(pruned, MARK.address)
        self.wait_status(daemon, source="bloom", height=chain.height)
        self.mark(chain, daemon)
        daemon.stop()
        return chain, waiting

    def test_a_waiting_payment_does_not_keep_new_blocks_from_a_pruned_peer(self):
        chain, waiting = self.leave_a_gap_with_a_conflict()
        self.start(self.peer(chain), MARK.address).wait("replaced", waiting)

    def test_compact_filters_do_not_pass_over_the_conflict(self):
        chain, waiting = self.leave_a_gap_with_a_conflict()
        daemon = self.once(self.peer(chain), "--source", "filters", MARK.address)
        self.assertEqual(daemon.txids("replaced"), [waiting.txid])


class Claims(Case):
    source = "filters"

    def test_a_reorg_does_not_make_an_honest_peer_differ(self):
        chain = self.chain()
        first = self.peer(chain)
        self.once(first, SHOP.address)
        chain.rewind(2)
        chain.skip(3)
        self.once(first, SHOP.address)
        second = self.peer(chain)
        daemon = self.once(second, SHOP.address)
        self.assertTrue(second.payloads("getcfheaders"))
        self.assertEqual(second.payloads("getcfilters"), [])
        self.assertNotIn("again", daemon.stderr)


class KeptFilters(Case):
    source = "filters"

    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.txs = trade(self.blocks, 3)

    def scan(self, *args, peers=None):
        """Returns what was confirmed, and how many filters the peers sent."""
        peers = peers or [self.peer(self.blocks), self.peer(self.blocks)]
        daemon = self.once(peers, "--keep-filters", *args)
        return daemon.txids(), sum(m.command == "cfilter" for peer in peers for m in peer.told)

    def kept(self, name):
        return self.datadir / "regtest" / name

    def test_a_new_item_needs_only_its_blocks(self):
        self.blocks.skip(1100)
        self.assertEqual(self.scan(MARK.address), ([], self.blocks.height))
        peers = [self.peer(self.blocks), self.peer(self.blocks)]
        self.assertEqual(self.scan(SHOP.address, peers=peers), (txids(*self.txs), 0))
        self.assertEqual(asked(peers, "getcfheaders") + asked(peers, "getcfcheckpt"), [])

    def test_a_window_that_moves_and_a_wider_gap(self):
        scripts = wallet_scripts(self, 900)
        near, far = ([self.blocks.mine(self.blocks.pay(scripts[index])).txs[1] for index in indices]
                     for indices in (range(90, 540, 90), [800]))
        self.scan(MARK.address)
        self.assertEqual(self.scan("--gap-limit", 100, WALLET), (txids(*near), 0))
        self.assertEqual(self.scan("--gap-limit", 400, WALLET), (txids(*far), 0))

    def test_they_follow_a_reorg(self):
        self.scan(MARK.address)
        self.blocks.rewind(1)
        self.blocks.mine(moved := self.blocks.pay(STRANGER.script))
        self.blocks.mine()
        confirmed, filters = self.scan(STRANGER.address)
        self.assertIn(moved.txid, confirmed)
        self.assertEqual(filters, 2)

    def test_damage_costs_only_time(self):
        self.scan(MARK.address)
        for name, damage in (("filters.data", lambda kept: bytes(len(kept))),
                             ("filters.data", lambda kept: kept[:len(kept) // 2]),
                             ("filters.index", lambda kept: b"\xff" * (len(kept) - 7))):
            self.kept(name).write_bytes(damage(self.kept(name).read_bytes()))
            for path in self.kept("").glob("spvd.db*"):
                path.unlink()
            confirmed, filters = self.scan(SHOP.address)
            self.assertEqual(confirmed, txids(*self.txs))
            self.assertGreater(filters, 0)

    def test_one_peers_filters_are_not_taken_for_a_quorums(self):
        self.scan(MARK.address, peers=[self.peer(self.blocks)])
        self.assertEqual(self.scan(SHOP.address), (txids(*self.txs), self.blocks.height))

    def test_a_liars_filters_are_forgotten(self):
        block = self.blocks.mine(hidden := self.blocks.pay(MARK.script))
        liar = self.peer(self.blocks)
        liar.falsify_filter(block, without=MARK.script)
        self.scan(SHOP.address, peers=[liar])
        honest = self.peer(self.blocks)
        self.scan(SHOP.address, peers=[honest])
        self.assertEqual(self.scan(MARK.address, peers=[honest])[0], [hidden.txid])

    def test_also_if_another_source_checks_their_blocks(self):
        block = self.blocks.mine(hidden := self.blocks.pay(MARK.script))
        liar, honest = self.peer(self.blocks), self.peer(self.blocks, up=drop("getcfilters"))
        liar.falsify_filter(block, without=MARK.script)
        self.scan(SHOP.address, peers=[liar])
        daemon = self.start(honest, "--keep-filters", SHOP.address)
        daemon.wait_until(lambda: honest.payloads("getcfilters"), "the check to begin")
        daemon.stop()
        self.source = "blocks"
        self.scan(SHOP.address, peers=[honest])
        self.source = "filters"
        self.assertEqual(self.scan(MARK.address, peers=[self.peer(self.blocks)])[0], [hidden.txid])
