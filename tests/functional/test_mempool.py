"""Unconfirmed transactions: seen, replaced, and invented."""
from harness import MARK, SHOP, Case, for_each_source, txids
from harness.histories import invented
from harness.relay import drop, wait_until_quiet
from testpeer import BANK, STRANGER, Input, Message, Output, Tx, wire


class MempoolCase(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.relayer = self.peer(self.blocks)

    def watch(self, *args):
        daemon = self.start(self.relayer, SHOP.address, MARK.address, *args)
        self.wait_status(daemon, synced=True, peers=1)
        wait_until_quiet(self.relayer)
        return daemon

    def pending(self, daemon, tx=None):
        """Relays a payment, and lets the daemon prepare for its replacement."""
        tx = self.blocks.send(tx or self.blocks.pay(SHOP.script))
        daemon.wait("seen", tx)
        wait_until_quiet(self.relayer)
        return tx

    def pending_grandchild(self, daemon):
        """Returns a payment's unconfirmed grandparent, and the payment."""
        first = self.blocks.send(self.blocks.pay(STRANGER.script))
        second = self.blocks.send(STRANGER.sweep(first, BANK.script))
        return first, self.pending(daemon, BANK.sweep(second, SHOP.script))


@for_each_source
class Replacements(MempoolCase):
    def test_seen_holds_every_field(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        event = daemon.wait("seen", paid)
        self.assert_fields(event, peers=1, height=None, proof=None)
        self.assertIn(event["raw"], (paid.raw().hex(), paid.raw(witness=False).hex()))
        self.blocks.mine(paid)
        self.assertEqual(daemon.wait("confirmed", paid)["matches"], event["matches"])

    def test_a_replacement_that_pays_someone_else(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        theft = self.blocks.send(self.blocks.double_spend(paid))
        self.assert_fields(daemon.wait("replaced", paid), by=theft.txid, mined=False,
                           matches=daemon.wait("seen", paid)["matches"])
        self.assertEqual(self.cli("balance")["pending"], 0)
        self.blocks.mine(theft)
        self.mark(self.blocks, daemon)
        self.assertEqual([(e["by"], e["mined"]) for e in daemon.find("replaced")],
                         [(theft.txid, False), (theft.txid, True)])
        self.assertEqual(daemon.story(theft), [])

    def test_a_fee_bump_is_seen_and_counted_once(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        bump = self.pending(daemon, Tx(paid.inputs, paid.outputs[:1]))
        daemon.wait("replaced", paid, by=bump.txid)
        self.assert_fields(self.cli("balance"), confirmed=0, pending=90_000)

    def test_descendants_fall_to_a_conflict_first_seen_in_a_block(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        child = self.pending(daemon, SHOP.sweep(paid, STRANGER.script))
        self.blocks.mine(theft := self.blocks.double_spend(paid))
        self.mark(self.blocks, daemon)
        self.assertEqual(sorted(e["txid"] for e in daemon.find("replaced", by=theft.txid,
                                                               mined=True)), txids(paid, child))

    def test_an_ancestor_is_replaced_in_the_mempool(self):
        daemon = self.watch()
        ancestor, paid = self.pending_grandchild(daemon)
        theft = self.blocks.send(self.blocks.double_spend(ancestor))
        self.assert_fields(daemon.wait("replaced", paid), by=theft.txid, mined=False)
        self.assertEqual(daemon.story(ancestor), [])

    def test_an_ancestor_is_replaced_in_a_block_while_the_daemon_is_down(self):
        daemon = self.watch()
        ancestor, paid = self.pending_grandchild(daemon)
        daemon.stop()
        self.blocks.mine(theft := self.blocks.double_spend(ancestor))
        self.blocks.skip(3)
        self.assert_fields(self.watch().wait("replaced", paid), by=theft.txid, mined=True)

    def test_an_ancestor_that_is_mined_replaces_nothing(self):
        daemon = self.watch()
        ancestor, paid = self.pending_grandchild(daemon)
        self.blocks.mine(ancestor)
        self.mark(self.blocks, daemon)
        self.assertEqual(daemon.story(paid), ["seen"])

    def test_the_block_that_brought_a_coin_spares_asking_for_its_parent(self):
        daemon = self.watch()
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        spend = self.pending(daemon, SHOP.sweep(paid, STRANGER.script))
        self.assertEqual(self.relayer.requested(wire.INV_TX), [spend.hash])

    def test_a_block_that_takes_several_steps_is_told_in_order_and_undone_whole(self):
        daemon = self.watch("--confirmations", 2)
        paid = [invented(number, SHOP.script) for number in range(450)]
        self.blocks.mine(*paid)
        self.blocks.skip(1)
        daemon.wait("settled", paid[-1])
        self.blocks.rewind(2)
        self.blocks.skip(3)
        daemon.wait("reorged", paid[0])
        order = [tx.txid for tx in paid]
        for event, expected in ("confirmed", order), ("settled", order), ("reorged", order[::-1]):
            self.assertEqual([told["txid"] for told in daemon.find(event)], expected)

    def test_a_replacement_after_a_restart(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        daemon.stop()
        daemon = self.watch()
        theft = self.blocks.send(self.blocks.double_spend(paid))
        daemon.wait("replaced", paid, by=theft.txid)
        self.assertEqual(daemon.story(paid), ["replaced"])

    def test_a_replaced_payment_that_is_mined_after_all(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        bump = self.pending(daemon, Tx(paid.inputs, paid.outputs[:1]))
        self.blocks.mine(paid)
        self.mark(self.blocks, daemon)
        self.assertEqual(daemon.story(paid), ["seen", "replaced", "confirmed"])
        daemon.wait("replaced", bump, by=paid.txid, mined=True)
        self.assert_fields(self.cli("balance", SHOP.address), confirmed=90_000, pending=0)

    def test_unproven_data_never_changes_a_confirmed_fact(self):
        daemon = self.watch()
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        self.blocks.send(paid)
        self.blocks.send(self.blocks.double_spend(paid, to=MARK.script))
        self.pending(daemon, SHOP.sweep(paid, STRANGER.script))
        self.assertEqual(daemon.story(paid), ["confirmed"])
        self.assertEqual([coin["outpoint"] for coin in self.cli("coins")], [f"{paid.txid}:0"])
        self.assertEqual(self.cli("balance")["confirmed"], 90_000)

    def test_a_spend_of_a_coin_that_is_spent_in_a_block_is_not_pending(self):
        daemon = self.watch()
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        self.blocks.mine(swept := SHOP.sweep(paid, STRANGER.script))
        daemon.wait("confirmed", swept)
        self.blocks.send(SHOP.sweep(paid, SHOP.script))
        wait_until_quiet(self.relayer)
        self.assert_fields(self.cli("balance"), confirmed=0, pending=0)

    def test_once_settles_what_an_earlier_run_left_pending(self):
        daemon = self.watch()
        kept, lost = self.pending(daemon), self.pending(daemon)
        daemon.stop()
        self.blocks.mine(kept)
        self.blocks.mine(self.blocks.double_spend(lost))
        daemon = self.once(self.relayer, MARK.address)
        self.assertEqual((daemon.story(kept), daemon.story(lost)), (["confirmed"], ["replaced"]))

    def test_a_new_item_gives_a_pending_payment_an_event_with_just_its_match(self):
        daemon = self.watch()
        both = self.blocks.pay_many([Output(1000, SHOP.script), Output(2000, STRANGER.script)])
        self.pending(daemon, both)
        self.cli("watch", STRANGER.address, "--since", "unused")
        self.assertEqual([m["sats"] for m in daemon.wait("seen", both, count=2)["matches"]], [2000])
        self.blocks.mine(both)
        self.assertEqual(len(daemon.wait("confirmed", both)["matches"]), 2)

    def test_a_payment_is_mined_after_its_mined_rival_is_reorged(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        self.blocks.mine(self.blocks.double_spend(paid))
        daemon.wait("replaced", paid, mined=True)
        self.blocks.rewind(1)
        self.blocks.mine(paid)
        self.mark(self.blocks, daemon)
        self.assertEqual(daemon.story(paid)[-1], "confirmed")
        self.assert_fields(self.cli("balance", SHOP.address), confirmed=90_000, pending=0)

    def test_no_mempool_means_blocks_only(self):
        daemon = self.watch("--no-mempool")
        paid = self.blocks.send(self.blocks.pay(SHOP.script))
        self.relayer.inject(Message("tx", paid.raw()))
        wait_until_quiet(self.relayer)
        self.blocks.mine(paid)
        daemon.wait("confirmed", paid)
        self.assertEqual(daemon.story(paid), ["confirmed"])
        self.assertEqual(self.relayer.payloads("mempool") + self.relayer.requested(wire.INV_TX), [])

    def test_invented_payments_are_capped_and_crowd_out_nothing(self):
        forger = self.peer(self.blocks.fork())
        daemon = self.start([self.relayer, forger], SHOP.address)
        self.wait_status(daemon, synced=True, peers=2)
        wait_until_quiet(forger)
        fakes = {tx.hash: tx for tx in (invented(n, SHOP.script) for n in range(6000))}
        forger.chain.mempool.update(fakes)
        digests = list(fakes)
        for start in range(0, len(digests), 500):
            forger.inject(wire.inventory("inv", ((wire.INV_TX, digest)
                                                 for digest in digests[start:start + 500])))
            wait_until_quiet(forger)
        self.pending(daemon)
        self.assertIn(len(daemon.find("seen")), range(2, 3000))


class Waiting(MempoolCase):
    """Only a peer with a bloom filter lists what is in its mempool already."""
    source = "bloom"

    def test_a_payment_and_its_child_are_found_at_the_start(self):
        paid = self.blocks.send(self.blocks.pay(SHOP.script))
        child = self.blocks.send(SHOP.sweep(paid, STRANGER.script))
        daemon = self.watch()
        self.assertEqual(daemon.wait("seen", child)["matches"][0]["sats"], 90_000)
        self.assertEqual(daemon.txids("seen"), txids(paid, child))

    def test_a_waiting_spend_of_a_coin_from_the_scan_is_found(self):
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        swept = self.blocks.send(SHOP.sweep(paid, STRANGER.script))
        self.watch().wait("seen", swept)

    def test_a_child_that_arrives_before_its_parent(self):
        daemon = self.watch()
        paid = self.blocks.pay(SHOP.script)
        child = SHOP.sweep(paid, MARK.script)
        self.blocks.mempool.update({paid.hash: paid, child.hash: child})
        for tx in (child, paid):
            self.relayer.inject(wire.inventory("inv", [(wire.INV_TX, tx.hash)]))
            daemon.wait("seen", tx)
        daemon.wait_until(lambda: self.cli("balance", SHOP.address)["pending"] == 0, "the spend")

    def test_a_replacement_that_came_while_the_daemon_was_down(self):
        daemon = self.watch()
        paid = self.pending(daemon)
        daemon.stop()
        theft = self.blocks.send(self.blocks.double_spend(paid))
        self.assert_fields(self.watch().wait("replaced", paid), by=theft.txid, mined=False)

    def test_a_new_item_finds_what_is_waiting(self):
        waiting = self.blocks.send(self.blocks.pay(STRANGER.script))
        daemon = self.watch()
        self.cli("watch", STRANGER.address, "--since", "unused")
        daemon.wait("seen", waiting)

    def test_one_transaction_cannot_fill_the_filter(self):
        daemon = self.watch()
        before = self.cli("status")["filter"]["fill"]
        inputs = [Input(number.to_bytes(32, "big") + bytes(4)) for number in range(1, 20_000)]
        self.blocks.send(Tx(inputs, [Output(1, SHOP.script)]))
        wait_until_quiet(self.relayer)
        self.mark(self.blocks, daemon)
        self.assertLess(self.cli("status")["filter"]["fill"], 1.5 * before)
        self.assertNotIn("filter_full", daemon.warnings())


class Relaying(MempoolCase):
    source = "filters"

    def test_each_announced_transaction_is_fetched_once(self):
        peers = [self.relayer, self.peer(self.blocks)]
        daemon = self.start(peers, SHOP.address)
        self.wait_status(daemon, synced=True, peers=2)
        others = [self.blocks.send(self.blocks.pay(STRANGER.script)) for _ in range(20)]
        for peer in peers * 2:
            peer.inject(wire.inventory("inv", [(wire.INV_TX, tx.hash) for tx in others]))
            wait_until_quiet(peer)
        self.assertCountEqual([digest for peer in peers for digest in peer.requested(wire.INV_TX)],
                              [tx.hash for tx in others])

    def test_a_peer_cannot_hide_a_payment_by_announcing_it_first(self):
        mute = self.peer(self.blocks.fork(), up=drop("getdata"))
        daemon = self.start([self.relayer, mute], SHOP.address)
        self.wait_status(daemon, synced=True, peers=2)
        paid = self.blocks.pay(SHOP.script)
        mute.inject(wire.inventory("inv", [(wire.INV_TX, paid.hash)]))
        wait_until_quiet(mute)
        daemon.wait("seen", self.blocks.send(paid))
