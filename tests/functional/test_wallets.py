"""Gap limits, and the balances, coins and histories that follow from events."""
import json

from harness import MARK, SHOP, Case, for_each_source, txids
from harness.histories import TPUB, WALLET, wallet_scripts
from harness.relay import wait_until_quiet
from testpeer import BANK, STRANGER, Input, Output, Tx, address

GAP = ("--gap-limit", 5)


@for_each_source
class Gaps(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.server = self.peer(self.blocks)
        self.scripts = wallet_scripts(self, 400)

    def pay(self, *indexes):
        return [self.blocks.pay(self.scripts[index]) for index in indexes]

    def mine_each(self, *indexes):
        return [self.blocks.mine(tx).txs[1] for tx in self.pay(*indexes)]

    def test_the_window_ends_exactly_at_the_gap(self):
        *inside, _ = self.mine_each(4, 9, 15)
        daemon = self.live(self.server, *GAP, WALLET)
        self.assertEqual(daemon.txids(), txids(*inside))
        self.assertEqual([e["matches"][0]["index"] for e in daemon.find("confirmed")], [4, 9])
        branches = self.cli("list")[0]["branches"]
        self.assertEqual([(b["first"], b["last"]) for b in branches], [(0, 14), (0, 4)])

    def test_the_window_runs_far_in_consecutive_blocks(self):
        paid = self.mine_each(*range(4, 400, 5))
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), txids(*paid))

    def test_the_window_runs_far_backwards_inside_one_block(self):
        paid = self.pay(*range(4, 400, 5))
        spent = Tx([Input(paid[-1].outpoint(0))], [Output(1, BANK.script)])
        self.blocks.mine(*reversed(paid), spent)
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), txids(*paid, spent))

    def test_each_branch_has_its_own_window(self):
        change = wallet_scripts(self, 10, branch=1)
        paid = self.mine_each(4)
        self.blocks.mine(self.blocks.pay(change[9]), first := self.blocks.pay(change[0]))
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), txids(*paid, first))

    def test_the_window_survives_a_restart(self):
        self.mine_each(4, 9)
        self.once(self.server, *GAP, WALLET)
        paid = self.mine_each(14, 0)
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), txids(*paid))

    def test_a_use_in_the_mempool_moves_the_window(self):
        daemon = self.live(self.server, *GAP, WALLET)
        for tx in self.pay(4, 9, 14):
            wait_until_quiet(self.server)
            daemon.wait("seen", self.blocks.send(tx))
        daemon.wait("confirmed", *self.mine_each(19))

    def test_a_wider_gap_scans_the_new_addresses_from_the_start(self):
        near, *far = self.mine_each(2, 30, 60)
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), [near.txid])
        self.assertEqual(self.once(self.server, "--gap-limit", 30, WALLET).txids(), txids(*far))

    def test_a_wider_gap_scans_again_though_the_mempool_had_moved_the_window(self):
        (far,) = self.mine_each(7)
        daemon = self.live(self.server, *GAP, WALLET)
        wait_until_quiet(self.server)
        daemon.wait("seen", self.blocks.send(*self.pay(4)))
        daemon.stop()
        later = self.once(self.server, "--gap-limit", 8, WALLET)
        self.assertEqual(daemon.txids() + later.txids(), [far.txid])

    def test_the_window_stays_when_its_last_use_is_reorged(self):
        self.mine_each(4, 9)
        self.once(self.server, *GAP, WALLET)
        self.blocks.rewind(1)
        self.blocks.mine()
        paid = self.mine_each(12)
        self.assertEqual(self.once(self.server, *GAP, WALLET).txids(), txids(*paid))

    def test_a_backfill_that_widens_the_window_finds_payments_at_the_tip(self):
        old = self.mine_each(4, 9)
        self.blocks.skip(300)
        daemon = self.live(self.server, *GAP, MARK.address)
        self.cli("watch", WALLET)
        new = self.mine_each(14)
        daemon.wait("confirmed", *new)
        self.wait_status(daemon, synced=True)
        self.assertEqual(daemon.txids(), txids(*old, *new))


class Keys(Case):
    def test_the_timestamp_and_range_of_an_export_count(self):
        scripts, created = wallet_scripts(self, 51), 1_700_000_000
        chain = self.chain(clock=created - 86_400)
        chain.mine(chain.pay(scripts[0]))
        chain.clock = None
        chain.mine(far := chain.pay(scripts[50]))
        entry = {"desc": f"wpkh({TPUB}/0/*)", "timestamp": created, "range": [0, 50]}
        export = self.file("export.json", [json.dumps({"descriptors": [entry]})])
        daemon = self.once(self.peer(chain), *GAP, "--watch-file", export)
        self.assertEqual(daemon.txids(), [far.txid])

    def test_a_bare_key_watches_all_four_types(self):
        chain = self.chain()
        forms = ("pkh({})", "sh(wpkh({}))", "wpkh({})", "tr({})")
        rows = [self.cli("derive", form.format(f"{TPUB}/1/2"))[0] for form in forms]
        paid = [chain.mine(chain.pay(bytes.fromhex(row["script"]))).txs[1] for row in rows]
        daemon = self.once(self.peer(chain), *GAP, TPUB)
        self.assertEqual([(e["txid"], e["matches"][0]["watch"], e["matches"][0]["index"])
                          for e in daemon.find("confirmed")], [(tx.txid, TPUB, 2) for tx in paid])

    def test_overlapping_items_count_a_coin_once(self):
        chain = self.chain()
        (script,) = wallet_scripts(self, 1)
        chain.mine(paid := chain.pay(script))
        daemon = self.live(self.peer(chain), *GAP, WALLET, address(script))
        self.assertCountEqual([match["watch"] for match in daemon.wait("confirmed")["matches"]],
                              [WALLET, address(script)])
        for item in ([], [WALLET], [address(script)]):
            self.assertEqual(self.cli("balance", *item)["confirmed"], 90_000)
            self.assertEqual([c["outpoint"] for c in self.cli("coins", *item)], [f"{paid.txid}:0"])
            self.assertEqual([row["sats"] for row in self.cli("history", *item)], [90_000])


class Balances(Case):
    def assert_shop(self, confirmed, pending=0, immature=0):
        self.assert_fields(self.cli("balance", SHOP.address), confirmed=confirmed, pending=pending,
                           immature=immature, complete=True)
        self.assertEqual(sum(coin["sats"] for coin in self.cli("coins", SHOP.address)), confirmed)

    def history(self):
        return {row["txid"]: (row["state"], row["height"], row["sats"])
                for row in self.cli("history", SHOP.address)}

    def test_a_spend_with_change_from_seen_to_settled(self):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        daemon = self.live(self.peer(chain), "--confirmations", 2, SHOP.address)
        spent = Tx([SHOP.unlock(paid.outpoint(0))],
                   [Output(50_000, STRANGER.script), Output(30_000, SHOP.script)])
        daemon.wait("seen", chain.send(spent))
        self.assert_shop(confirmed=90_000, pending=-60_000)
        self.assertEqual(self.history(), {paid.txid: ("confirmed", 103, 90_000),
                                          spent.txid: ("seen", None, -60_000)})
        chain.mine(spent)
        daemon.wait("settled", paid)
        self.assert_shop(confirmed=30_000)
        self.assertEqual(self.history(), {paid.txid: ("settled", 103, 90_000),
                                          spent.txid: ("confirmed", 104, -60_000)})
        (coin,) = self.cli("coins")
        self.assert_fields(coin, outpoint=f"{spent.txid}:1", address=SHOP.address, height=104)

    def test_a_reorg_gives_back_spent_coins_and_takes_away_received_ones(self):
        chain = self.chain()
        chain.mine(kept := chain.pay(SHOP.script))
        chain.mine(SHOP.sweep(kept, STRANGER.script), lost := chain.pay(SHOP.script, 7000),
                   reward_to=SHOP.script)
        daemon = self.live(self.peer(chain), "--no-mempool", SHOP.address, MARK.address)
        self.assert_shop(confirmed=5_000_007_000, immature=5_000_000_000)
        chain.rewind(1)
        chain.mine()
        self.mark(chain, daemon)
        self.assert_fields(self.cli("balance", SHOP.address), confirmed=90_000, immature=0)
        self.assertEqual([c["outpoint"] for c in self.cli("coins", SHOP.address)],
                         [f"{kept.txid}:0"])
        self.assertEqual(self.history()[lost.txid][0], "reorged")

    def test_a_reorged_reward_is_not_pending(self):
        chain = self.chain()
        chain.mine(reward_to=SHOP.script)
        daemon = self.live(self.peer(chain), SHOP.address, MARK.address)
        chain.rewind(1)
        chain.mine()
        self.mark(chain, daemon)
        self.assert_shop(confirmed=0)

    def test_a_reward_matures_when_the_next_block_may_spend_it(self):
        chain = self.chain()
        chain.mine(reward_to=SHOP.script)
        chain.skip(98)
        daemon = self.live(self.peer(chain), SHOP.address, MARK.address)
        self.assert_shop(confirmed=5_000_000_000, immature=5_000_000_000)
        self.mark(chain, daemon)
        self.assert_shop(confirmed=5_000_000_000)

    def test_a_move_between_two_items_costs_only_its_fee(self):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        chain.mine(moved := SHOP.sweep(paid, MARK.script))
        self.live(self.peer(chain), SHOP.address, MARK.address)
        net = [{row["txid"]: row["sats"] for row in self.cli("history", *item)}[moved.txid]
               for item in ([], [SHOP.address], [MARK.address])]
        self.assertEqual(net, [-20_000, -90_000, 70_000])
