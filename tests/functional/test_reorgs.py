"""The best chain changes under reported transactions."""
from harness import MARK, SHOP, Case, for_each_source
from testpeer import BANK, STRANGER, Tx


@for_each_source
class Reorgs(Case):
    def test_a_payment_moves_to_another_block(self):
        chain = self.chain()
        daemon = self.live(self.peer(chain), "--no-mempool", "--confirmations", 3, SHOP.address)
        old = chain.mine(paid := chain.pay(SHOP.script))
        first = daemon.wait("confirmed", paid)
        chain.rewind(1)
        chain.mine()
        new = chain.mine(paid)
        chain.skip(2)
        self.assert_fields(daemon.wait("settled", paid), height=104, block=new.id)
        self.assertEqual(daemon.story(paid), ["confirmed", "reorged", "confirmed", "settled"])
        self.assert_fields(daemon.wait("reorged"), height=103, block=old.id,
                           matches=first["matches"])

    def test_a_settled_payment_is_reorged_too(self):
        chain = self.chain()
        peer = self.peer(chain)
        chain.mine(paid := chain.pay(SHOP.script))
        chain.skip(10)
        self.assertEqual(self.once(peer, SHOP.address).story(paid), ["confirmed", "settled"])
        chain.rewind(11)
        chain.skip(12)
        self.assertEqual(self.once(peer, SHOP.address).story(paid), ["reorged"])

    def test_a_coin_whose_spend_is_undone_is_watched_again(self):
        chain = self.chain()
        peer = self.peer(chain)
        chain.mine(paid := chain.pay(SHOP.script))
        chain.mine(swept := SHOP.sweep(paid, STRANGER.script))
        self.once(peer, SHOP.address)
        chain.rewind(1)
        chain.mine()
        chain.mine(other := SHOP.sweep(paid, BANK.script))
        daemon = self.once(peer, SHOP.address)
        self.assertEqual((daemon.txids("reorged"), daemon.txids()), ([swept.txid], [other.txid]))

    def test_a_reorged_payment_that_is_double_spent_is_replaced(self):
        chain = self.chain()
        daemon = self.live(self.peer(chain), SHOP.address, MARK.address)
        chain.mine(paid := chain.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        chain.rewind(1)
        chain.mine(theft := chain.double_spend(paid))
        self.mark(chain, daemon)
        daemon.wait("replaced", paid, by=theft.txid, mined=True)
        self.assertEqual(daemon.story(paid), ["confirmed", "reorged", "replaced"])
        self.assert_fields(self.cli("balance", SHOP.address), confirmed=0, pending=0)

    def test_the_first_chain_wins_again(self):
        chain = self.chain()
        rival = chain.fork()
        block = chain.mine(paid := chain.pay(SHOP.script))
        rival.skip(2)
        stories = []
        for branch in (chain, rival):
            stories += self.once(self.peer(branch), SHOP.address).story(paid)
        chain.skip(2)
        daemon = self.once(self.peer(chain), SHOP.address)
        self.assertEqual(stories + daemon.story(paid), ["confirmed", "reorged", "confirmed"])
        self.assertEqual(daemon.wait("confirmed")["block"], block.id)

    def test_a_spend_of_an_orphaned_reward_dies_with_its_descendants(self):
        chain = self.chain()
        reward = chain.mine(reward_to=SHOP.script).txs[0]
        chain.skip(100)
        daemon = self.live(self.peer(chain), SHOP.address, MARK.address)
        daemon.wait("seen", spend := chain.send(SHOP.sweep(reward, SHOP.script)))
        daemon.wait("seen", child := chain.send(SHOP.sweep(spend, STRANGER.script)))
        chain.rewind(101)
        chain.skip(102)
        for tx in (spend, child):
            daemon.wait("expired", tx, reason="orphaned")
        self.assert_fields(self.cli("balance"), confirmed=0, pending=0)

    def test_a_rival_of_equal_work_changes_nothing(self):
        chain = self.chain()
        rival = chain.fork()
        chain.mine(paid := chain.pay(SHOP.script))
        rival.mine(Tx(paid.inputs, paid.outputs, locktime=1))
        peer = self.peer(chain)
        self.once(peer, SHOP.address)
        daemon = self.once([self.peer(rival), peer], SHOP.address)
        self.assertEqual(daemon.txids() + daemon.txids("reorged"), [])
        self.assertEqual(daemon.wait("synced")["block"], chain.tip.id)

    def test_a_reorg_below_the_start_of_an_item(self):
        chain = self.chain()
        peer = self.peer(chain)
        chain.skip(8)
        self.once(peer, "--since", 108, SHOP.address)
        chain.rewind(6)
        chain.mine(chain.pay(SHOP.script))
        chain.skip(2)
        chain.mine(paid := chain.pay(SHOP.script))
        chain.skip(3)
        self.assertEqual(self.once(peer, "--since", 108, SHOP.address).txids(), [paid.txid])


class DeepReorgs(Case):
    def test_a_reorg_that_takes_several_batches_of_headers(self):
        chain = self.chain()
        rival = chain.fork()
        chain.mine(lost := chain.pay(SHOP.script))
        chain.skip(4200)
        rival.mine(won := rival.pay(SHOP.script))
        rival.skip(4201)
        self.once(self.peer(chain), SHOP.address)
        daemon = self.once(self.peer(rival), SHOP.address)
        self.assertEqual((daemon.story(lost), daemon.story(won)),
                         (["reorged"], ["confirmed", "settled"]))
        self.assert_fields(daemon.wait("synced"), height=rival.height, block=rival.tip.id)

    def test_a_long_rival_with_less_work_changes_nothing(self):
        chain = self.chain()
        rival = chain.fork()
        chain.mine(paid := chain.pay(SHOP.script))
        chain.skip(2200)
        rival.mine(rival.pay(SHOP.script))
        rival.skip(2100)
        peer = self.peer(chain)
        self.assertEqual(self.once(peer, SHOP.address).txids(), [paid.txid])
        daemon = self.once([self.peer(rival), peer], SHOP.address)
        self.assertEqual(daemon.txids() + daemon.txids("reorged"), [])
