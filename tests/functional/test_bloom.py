"""The bloom filter, as a peer sees it."""
from harness import MARK, SHOP, Case, txids
from harness.histories import invented, key_hash_script, trade
from harness.relay import wait_until_quiet
from testpeer import STRANGER, Input, Output, Tx, op_return, wire
from testpeer.encoding import sha256, uint


def bits(bloom):
    return int.from_bytes(bloom.bits, "little")


def measured_rate(bloom, trials=20_000):
    return sum(sha256(uint(n, 4)) in bloom for n in range(trials)) / trials


class Filters(Case):
    source = "bloom"

    def test_the_conversation_follows_bip37(self):
        chain = self.chain()
        trade(chain, 2)
        peer = self.peer(chain)
        self.once(peer, SHOP.address)
        commands = [message.command for message in peer.heard]
        self.assertFalse(wire.wants_relay(peer.payloads("version")[0]))
        order = [commands.index(name) for name in ("version", "verack", "filterload", "getdata")]
        self.assertEqual(order, sorted(order))
        self.assertIn(SHOP.script[2:], peer.filters_loaded()[0])
        self.assertEqual(set(peer.requested(wire.INV_FILTERED_BLOCK)), set(chain.blocks))
        self.assertEqual(peer.requested(wire.INV_BLOCK), [])
        self.assertNotIn("mempool", commands)
        self.assertEqual(peer.conduct.offences, [])

    def test_the_rate_is_the_one_asked_for(self):
        chain = self.chain()
        for rate in (0.01, 0.1):
            self.new_datadir()
            self.once(peer := self.peer(chain), "--fp-rate", rate, SHOP.address)
            self.assertAlmostEqual(measured_rate(peer.filters_loaded()[0]), rate, delta=0.4 * rate)

    def test_strangers_always_get_the_same_shape_and_decoys(self):
        chain = self.chain()
        peers = [self.peer(chain), self.peer(chain)]
        for items in ([SHOP.address, MARK.address], [SHOP.address], [STRANGER.address]):
            trade(chain, 1)
            self.once(peers, *items, via="--seed-node")
        first, *later = peers[0].filters_loaded() + peers[1].filters_loaded()
        self.assertEqual(len(first.bits), 36_000)
        for bloom in later:
            self.assertEqual((len(bloom.bits), bloom.functions, bloom.tweak),
                             (36_000, first.functions, first.tweak))
            self.assertGreater((bits(first) & bits(bloom)).bit_count(),
                               0.99 * bits(first).bit_count())
            self.assertIn(MARK.script[2:], bloom, "an item taken off stays as a decoy")

    def test_a_named_peer_is_not_asked_about_what_was_taken_off(self):
        chain = self.chain()
        peer = self.peer(chain)
        daemon = self.live(peer, MARK.address, SHOP.address)
        chain.mine(paid := chain.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        self.cli("unwatch", SHOP.address)
        for batch in range(3):
            scripts = map(key_hash_script, range(10_000 * batch, 10_000 * (batch + 1)))
            listing = self.file("items", (f"script:{script.hex()}" for script in scripts))
            daemon.stop()
            daemon = self.live(peer, "--since", "unused", "--watch-file", listing, MARK.address)
            self.mark(chain, daemon)
        last = peer.filters_loaded()[-1]
        self.assertFalse(SHOP.script[2:] in last or paid.outpoint(0) in last)
        self.assertLess(measured_rate(last), 0.001)
        self.assertEqual(daemon.warnings(), [])

    def test_two_folders_share_no_tweak(self):
        peer = self.peer(self.chain())
        self.once(peer, SHOP.address)
        self.new_datadir()
        self.once(peer, SHOP.address)
        loaded = peer.filters_loaded()
        self.assertNotEqual(loaded[0].tweak, loaded[-1].tweak)

    def test_false_positives_are_counted_and_dropped(self):
        chain = self.chain()
        chain.mine(*(invented(n, key_hash_script(n)) for n in range(400)))
        peer = self.peer(chain)
        daemon = self.live(peer, "--fp-rate", 0.05, SHOP.address)
        self.assertEqual(daemon.txids(), [])
        sent = sum(message.command == "tx" for message in peer.told)
        self.assertIn(self.cli("status")["filter"]["false_positives"], range(20, sent + 1))

    def test_reloads_keep_false_positives_down_and_lose_no_match(self):
        chain = self.chain()
        peer = self.peer(chain)
        self.once(peer, "--fp-rate", 0.01, SHOP.address)
        bloom = peer.filters_loaded()[0]
        unlucky = next(script for script in map(key_hash_script, range(10_000))
                       if script[2:] in bloom)
        txs = []
        for number in range(20):  # each block teaches the peer's filter 1,000 useless outpoints
            noise = Tx([Input(sha256(uint(number, 4)) + bytes(4))], [Output(1, unlucky)] * 1000)
            swept = [SHOP.sweep(txs[-1], STRANGER.script)] if txs else []
            txs += [*swept, chain.pay(SHOP.script)]
            chain.mine(noise, *swept, txs[-1])
            chain.skip(40)
        peer = self.peer(chain)
        self.assertEqual(self.once(peer, "--fp-rate", 0.01, SHOP.address).txids(), txids(*txs))
        self.assertIn(len(peer.filters_loaded()), range(2, 100))

    def test_a_full_filter_warns_and_still_finds_everything(self):
        chain = self.chain()
        scripts = [key_hash_script(n) for n in range(60_000)]
        txs = trade(chain, 10) + [chain.mine(chain.pay(s)).txs[1] for s in scripts[::12_000]]
        listing = self.file("items", (f"script:{script.hex()}" for script in scripts))
        peer = self.peer(chain)
        daemon = self.once(peer, "--watch-file", listing, SHOP.address)
        self.assertEqual(daemon.txids(), txids(*txs))
        self.assertEqual(daemon.warnings().count("filter_full"), 1)
        self.assertLess(len(peer.filters_loaded()), 30)

    def test_a_busy_wallet_is_not_asked_about_over_and_over(self):
        chain = self.chain()
        txs = trade(chain, 150, gap=0)
        peer = self.peer(chain)
        self.assertEqual(self.once(peer, SHOP.address).txids(), txids(*txs))
        self.assertLessEqual(len(peer.requested(wire.INV_FILTERED_BLOCK)), 1.5 * chain.height)

    def test_spends_are_found_when_peers_share_the_work(self):
        chain = self.chain()
        paid = [chain.mine(chain.pay(SHOP.script)).txs[1] for _ in range(12)]
        swept = [SHOP.sweep(tx, STRANGER.script) for tx in paid]
        for tx in swept:
            chain.skip(150)
            chain.mine(tx)
        daemon = self.once([self.peer(chain) for _ in range(4)], "--quorum", 1, SHOP.address)
        self.assertEqual(daemon.txids(), txids(*paid, *swept))

    def test_a_push_too_long_for_filteradd_is_watched(self):
        chain = self.chain()
        peer = self.peer(chain)
        daemon = self.live(peer, MARK.address)
        self.cli("watch", "data:" + "ab" * 600, "--since", "now")
        wait_until_quiet(peer)
        chain.mine(tx := chain.pay(op_return(b"\xab" * 600), 0))
        daemon.wait("confirmed", tx)
        self.assertEqual(peer.conduct.offences, [])
