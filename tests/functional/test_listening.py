"""Waiting payments and their conflicts are heard of, whatever the peers and the order of news."""
import time

from harness import MARK, SHOP, Case
from harness.histories import WALLET, wallet_scripts
from harness.relay import Gate, drop, wait_until_quiet
from testpeer import Message, Purse, op_return, wire

PAYER = Purse("payer")


def family(chain):
    """An unconfirmed transaction that matches nothing, and its child, which pays the shop."""
    parent = chain.pay(PAYER.script)
    return parent, PAYER.sweep(parent, SHOP.script)


def withhold(tx):
    return lambda message: [] if message.command == "tx" and (
        message.payload == tx.raw(witness=False)) else [message]


def blocks_only(message):
    """As a node that keeps no mempool: it says so, and announces no transaction."""
    if message.command == "version":
        return [Message("version", message.payload[:-1] + b"\0")]
    if message.command == "inv" and wire.parse_inventory(message.payload)[0][0] == wire.INV_TX:
        return []
    return [message]


def blocks_after_headers(batches):
    """Puts off requests for blocks, and their pings, until that many of headers are answered."""
    asked, held = [], []

    def rewrite(message):
        if message.command == "getheaders":
            asked.append(message)
        if len(asked) < batches and message.command in ("getdata", "ping"):
            held.append(message)
            return []
        due = held[:] if len(asked) >= batches else []
        del held[:len(due)]
        return [message, *due]
    return rewrite


class Ancestors(Case):
    def assert_falls_with(self, parent, child, chain, daemon):
        chain.mine(theft := chain.double_spend(parent))
        self.assert_fields(daemon.wait("replaced", child), by=theft.txid, mined=True)

    def wait_fetched(self, tx, peer, daemon):
        daemon.wait_until(lambda: tx.hash in peer.requested(wire.INV_TX), "a request for it")
        wait_until_quiet(peer)

    def test_a_parent_that_arrives_after_its_child(self):
        chain = self.chain()
        peer = self.peer(chain)
        daemon = self.live(peer, "--source", "filters", SHOP.address)
        parent, child = family(chain)
        peer.inject(Message("tx", child.raw(witness=True)))
        daemon.wait("seen", child)
        self.wait_fetched(chain.send(parent), peer, daemon)
        self.assert_falls_with(parent, child, chain, daemon)

    def test_a_parent_that_the_first_peer_withholds(self):
        chain = self.chain()
        parent, child = family(chain)
        first, second = self.peer(chain, down=withhold(parent)), self.peer(chain)
        second.hide(child)
        daemon = self.live([first, second], "--source", "bloom", SHOP.address)
        daemon.wait_until(lambda: first.payloads("mempool") and second.payloads("mempool"),
                          "both peers to listen")
        chain.send(parent)
        daemon.wait("seen", chain.send(child))
        self.wait_fetched(parent, second, daemon)
        self.assert_falls_with(parent, child, chain, daemon)

    def test_a_parent_that_was_not_fetched_before_a_restart(self):
        chain = self.chain()
        parent, child = map(chain.send, family(chain))
        daemon = self.live(self.peer(chain, down=withhold(parent)), SHOP.address)
        daemon.wait("seen", child)
        daemon.stop()
        daemon = self.live(peer := self.peer(chain), SHOP.address)
        self.wait_fetched(parent, peer, daemon)
        self.assert_falls_with(parent, child, chain, daemon)


class Conflicts(Case):
    def test_one_that_is_mined_while_a_peer_is_still_greeting(self):
        chain = self.chain()
        gate = Gate(lambda message: message.command == "version")
        prompt = self.peer(chain)
        daemon = self.start([prompt, self.peer(chain, up=gate)], "--source", "filters",
                            SHOP.address)
        self.wait_status(daemon, height=chain.height)
        daemon.wait("seen", paid := chain.send(chain.pay(SHOP.script)))
        chain.mine(theft := chain.double_spend(paid))
        self.wait_status(daemon, height=chain.height)
        gate.open()
        self.assert_fields(daemon.wait("replaced", paid), by=theft.txid, mined=True)

    def test_one_that_follows_a_run_of_payments_needs_no_read_of_the_mempool(self):
        chain = self.chain()
        peer = self.peer(chain, up=drop("mempool"))
        daemon = self.live(peer, "--source", "bloom", SHOP.address)
        for _ in range(5):
            daemon.wait("seen", paid := chain.send(chain.pay(SHOP.script)))
        wait_until_quiet(peer)
        theft = chain.send(chain.double_spend(paid))
        self.assert_fields(daemon.wait("replaced", paid), by=theft.txid, mined=False)

    def test_a_long_absence_does_not_have_every_block_read_whole(self):
        chain = self.chain(clock=int(time.time()) - 5000)
        daemon = self.live(self.peer(chain), "--source", "filters", SHOP.address)
        daemon.wait("seen", paid := chain.send(chain.pay(SHOP.script)))
        daemon.stop()
        chain.skip(5000)
        chain.mine(chain.double_spend(paid))
        peer = self.peer(chain, up=blocks_after_headers(batches=3))
        daemon = self.once(peer, "--source", "filters", SHOP.address)
        self.assertEqual(daemon.story(paid), ["replaced"])
        # The last 4,032, and a few that were taken while headers were still coming.
        self.assertLess(len(set(peer.requested(wire.INV_BLOCK))), 4500)


class Listeners(Case):
    def test_payments_past_the_window_are_seen_once_it_reaches_them(self):
        chain, scripts = self.chain(), wallet_scripts(self, 50)
        daemon = self.live(self.peer(chain), "--source", "filters", "--gap-limit", 10, WALLET)
        for tx in [chain.send(chain.pay(scripts[index])) for index in (48, 40, 32, 24, 16, 8)]:
            daemon.wait("seen", tx)

    def test_a_payment_that_was_mined_past_the_window_is_not_seen_later(self):
        chain, scripts = self.chain(), wallet_scripts(self, 20)
        peer = self.peer(chain)
        daemon = self.live(peer, "--source", "filters", "--gap-limit", 10, WALLET, MARK.address)
        early = chain.send(chain.pay(scripts[15]))
        daemon.wait_until(lambda: early.hash in peer.requested(wire.INV_TX), "it to be fetched")
        wait_until_quiet(peer)
        chain.mine(early)
        self.mark(chain, daemon)
        daemon.wait("seen", chain.send(chain.pay(scripts[8])))
        self.mark(chain, daemon)
        self.assertEqual(daemon.find("seen", early), [])

    def test_nodes_without_a_mempool_are_passed_over(self):
        chain = self.chain()
        deaf, relayer = [self.peer(chain, down=blocks_only) for _ in range(2)], self.peer(chain)
        relayer.go_down()
        daemon = self.live([*deaf, relayer], "--source", "bloom", SHOP.address)
        relayer.come_back()
        daemon.wait("seen", chain.send(chain.pay(SHOP.script)))

    def test_a_backfill_leaves_the_mempool_unfiltered_for_an_item_that_needs_it(self):
        chain = self.chain()
        chain.mine(old := chain.pay(MARK.script))
        chain.skip(3)
        peer = self.peer(chain)
        daemon = self.live(peer, "--since", chain.height, "prefix:aabb")
        self.cli("watch", MARK.address, "--since", 1)
        daemon.wait("confirmed", old)
        self.assertEqual((peer.filters_loaded(), peer.connections), ([], 1))
        daemon.wait("seen", chain.send(chain.pay(op_return(b"\xaa\xbb\xcc"), 0)))
