"""What too few peers answered for is put to another, whatever happens to the items meanwhile."""
import itertools
import time

from harness import MARK, SHOP, Case, txids
from harness.relay import Gate, delay
from testpeer import STRANGER, Service, wire


class HiddenPayment(Case):
    """A liar hides a payment in block 103 of 108."""

    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.paid = self.blocks.pay(SHOP.script)
        block = self.blocks.mine(self.paid)
        self.blocks.skip(5)
        self.liar, self.honest = self.peer(self.blocks), self.peer(self.blocks)
        self.peers = [self.liar, self.honest]
        self.liar.hide(self.paid)
        self.liar.falsify_filter(block, without=SHOP.script)

    def wait_scanned(self, daemon, item):
        daemon.wait_until(lambda: any(
            (row["watch"], row["scanned"]) == (item, self.blocks.height)
            for row in self.cli("list")), "the item to be scanned")


class SecondOpinions(HiddenPayment):
    def assert_found_through(self, services):
        self.liar.conduct.services = Service.ALL & ~Service.FILTERS
        self.honest.conduct.services = services
        daemon = self.start(self.peers, SHOP.address)
        daemon.wait("confirmed", self.paid)
        self.wait_status(daemon, checked=self.blocks.height)

    def test_from_a_peer_that_has_compact_filters_but_no_bloom(self):
        self.assert_found_through(Service.ALL & ~Service.BLOOM)

    def test_from_a_peer_that_has_only_blocks(self):
        self.assert_found_through(Service.NETWORK | Service.WITNESS)

    def test_once_waits_out_a_hiccup_of_the_honest_peer(self):
        def hiccup(message):
            if message.command == "getdata" and next(requests) == 0:
                time.sleep(3.6)
            return [message]
        requests = itertools.count()
        self.honest.up = hiccup
        self.assertEqual(self.once(self.peers, SHOP.address).txids(), [self.paid.txid])

    def test_once_waits_for_a_slow_honest_peer_over_a_few_blocks(self):
        self.honest.down = delay(0.25, "merkleblock")
        daemon = self.once(self.peers, "--since", 97, SHOP.address)
        self.assertEqual(daemon.txids(), [self.paid.txid])


class ChangingItems(HiddenPayment):
    def assert_found_after_a_run_without_it(self, source):
        self.source = source
        self.honest.go_down()
        self.assertEqual(self.once(self.peers, SHOP.address, MARK.address).txids(), [])
        self.honest.come_back()
        self.peers.append(self.peer(self.blocks))  # a quorum is left if the liar is banned
        daemon = self.live(self.peers, MARK.address)
        self.wait_status(daemon, checked=self.blocks.height)
        daemon.stop()
        self.start(self.peers, SHOP.address, MARK.address).wait("confirmed", self.paid)

    def test_an_item_that_is_left_out_while_filtered_blocks_are_checked(self):
        self.assert_found_after_a_run_without_it("bloom")

    def test_an_item_that_is_left_out_while_compact_filters_are_checked(self):
        self.assert_found_after_a_run_without_it("filters")

    def test_an_item_that_is_off_when_a_filter_header_is_refuted(self):
        self.source = "filters"
        self.assertEqual(self.once(self.liar, SHOP.address, MARK.address).txids(), [])
        self.once(self.honest, MARK.address)
        daemon = self.once(self.honest, SHOP.address, MARK.address)
        self.assertEqual(daemon.txids(), [self.paid.txid])

    def test_an_item_that_is_added_while_the_check_is_under_way(self):
        self.honest.go_down()
        daemon = self.live(self.peers, "--source", "bloom", "--since", 100, MARK.address)
        self.honest.up = gate = Gate(lambda message: message.command == "getdata")
        self.honest.come_back()
        gate.wait()
        self.cli("watch", SHOP.address, "--since", 102)
        self.wait_scanned(daemon, SHOP.address)
        gate.open()
        daemon.wait("confirmed", self.paid)

    def test_the_spend_of_a_coin_that_a_check_found_while_its_item_was_off(self):
        chain = self.blocks
        self.honest.go_down()
        daemon = self.live(self.peers, "--source", "bloom", "--since", 108, MARK.address)
        self.cli("watch", SHOP.address, "--since", 108)
        daemon.wait("seen", paid := chain.send(chain.pay(SHOP.script)))
        self.liar.hide(paid, swept := SHOP.sweep(paid, STRANGER.script))
        chain.mine(paid)
        chain.mine(swept)
        self.wait_scanned(daemon, SHOP.address)
        self.cli("unwatch", SHOP.address)
        self.honest.come_back()
        daemon.wait("confirmed", paid)
        self.wait_status(daemon, checked=chain.height)
        self.cli("watch", SHOP.address, "--since", 108)
        daemon.wait("confirmed", swept)
        self.assertEqual((daemon.txids(), self.cli("coins")), (txids(paid, swept), []))


class Backlogs(Case):
    source = "bloom"

    def test_ranges_that_overlap_are_checked_in_one_pass(self):
        chain = self.chain()
        chain.skip(300)
        peers = [self.peer(chain) for _ in range(3)]
        runs = [[MARK.address], [MARK.address, SHOP.address], [MARK.address, SHOP.address]]
        for present, items in zip(peers, runs):
            for peer in peers:
                peer.refusing = peer is not present
            self.once(peers, "--quorum", 3, *items)
        self.assertEqual(sorted(peers[-1].requested(wire.INV_FILTERED_BLOCK)),
                         sorted(header.hash for header in chain.active[1:]))
