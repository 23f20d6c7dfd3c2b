"""Sums and orders that stay right when items are ended, reused or spelt anew."""
import re

from harness import MARK, SHOP, Case
from harness.histories import TPUB, WALLET, wallet_scripts
from testpeer import STRANGER, Output, Tx, address


class Mishaps(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.node = self.peer(self.blocks)

    def shop(self, *args):
        return self.live(self.node, "--confirmations", 2, "--gap-limit", 5, MARK.address, *args)

    def test_an_invoice_outlives_a_new_spelling_of_its_wallet(self):
        daemon = self.shop(WALLET)
        bills = [self.cli("invoice", "--sats", 5000) for _ in range(12)]
        daemon.stop()
        daemon = self.shop(f"wpkh({TPUB}/0/*)")
        self.blocks.mine(self.blocks.pay(wallet_scripts(self, 12)[-1], 5000))
        daemon.wait("invoice", invoice=bills[-1]["invoice"], paid=5000)

    def test_an_address_that_was_paid_as_an_item_is_not_handed_out(self):
        script = wallet_scripts(self, 2)[1]
        daemon = self.shop(address(script, "regtest"))
        self.blocks.mine(self.blocks.pay(script))
        self.mark(self.blocks, daemon)
        self.cli("watch", WALLET, "--since", "unused")
        daemon.wait("warning", code="earlier_coins_unknown")
        self.wait_status(daemon, synced=True)
        self.assertEqual(self.cli("address")["index"], 2)

    def test_a_bare_key_is_refused_with_descriptors_that_work(self):
        self.shop(TPUB)
        (offered,) = re.findall(r" (wpkh\(.*?\))", self.run_cli("address").stderr)
        self.assertIn(TPUB, offered)
        self.assertEqual(self.cli("address", "--wallet", offered)["index"], 0)

    def test_the_spend_of_an_ended_item_is_net_of_its_change(self):
        self.blocks.mine(paid := self.blocks.pay(SHOP.script, 90_000))
        self.blocks.skip(2)
        daemon = self.shop()
        self.cli("watch", SHOP.address, "--until", "2020-01-01")
        daemon.wait("settled", paid)
        self.wait_status(daemon, watches=1)
        self.blocks.mine(Tx([SHOP.unlock(paid.outpoint(0))],
                            [Output(10_000, STRANGER.script), Output(79_000, SHOP.script)]))
        self.mark(self.blocks, daemon)
        self.assertEqual([row["sats"] for row in self.cli("history", SHOP.address)],
                         [90_000, -11_000])

    def test_a_waiting_spend_of_a_reorged_coin_makes_the_balance_incomplete(self):
        daemon = self.shop("--source", "filters", SHOP.address)
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        daemon.wait("seen", self.blocks.send(SHOP.sweep(paid, STRANGER.script)))
        self.blocks.rewind(1)
        del self.blocks.mempool[paid.hash]
        self.blocks.mine()
        self.mark(self.blocks, daemon)
        self.assertFalse(self.cli("balance", SHOP.address)["complete"])

    def test_a_reorged_payment_that_is_back_in_the_mempool_is_seen_without_a_bloom_filter(self):
        daemon = self.shop("--source", "filters", SHOP.address)
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        self.blocks.rewind(1)
        self.blocks.skip(2)
        daemon.wait("seen", paid)
        self.assertEqual(daemon.story(paid), ["confirmed", "reorged", "seen"])

    def test_an_address_that_is_used_again_tells_old_payments_from_new(self):
        daemon = self.live(self.node, "--confirmations", 4, MARK.address)
        self.cli("watch", SHOP.address, "--since", "unused", "--label", "first order")
        self.blocks.mine(first := self.blocks.pay(SHOP.script))
        daemon.wait("confirmed", first)
        self.cli("unwatch", SHOP.address)
        self.blocks.mine(stray := self.blocks.pay(SHOP.script))
        self.mark(self.blocks, daemon)
        self.cli("watch", SHOP.address, "--since", "unused", "--label", "second order")
        self.blocks.mine(second := self.blocks.pay(SHOP.script))
        self.blocks.skip(3)
        for name in ("confirmed", "settled"):
            events = [daemon.wait(name, tx) for tx in (first, stray, second)]
            self.assertEqual([event["historical"] for event in events], [False, True, False])
