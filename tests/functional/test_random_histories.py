"""Seeded random histories must end with the coins that a plain walk over the blocks gives."""
import random

from harness import MARK, Case, for_each_source
from harness.histories import walk
from testpeer import STRANGER, Output, Purse, Tx

PURSES = [Purse(f"purse {number}", legacy=number == 1) for number in range(4)]
STEPS = 60


class Story:
    """Each step is a method. The daemon is not waited for in between."""

    def __init__(self, case, seed):
        self.case, self.chance = case, random.Random(seed)
        self.chain = case.chain()
        self.peers = [case.peer(self.chain), case.peer(self.chain)]
        self.watched = PURSES[:1]
        self.runs = []
        self.start()

    def start(self):
        self.runs.append(self.case.start(self.peers, MARK.address, PURSES[0].address))
        self.case.wait_status(self.runs[-1], network="regtest")

    def pay(self):
        self.chain.send(self.chain.pay(self.chance.choice(PURSES).script,
                                       self.chance.randrange(200_000, 900_000)))

    def spend(self):
        blocks = (self.chain.blocks[header.hash] for header in self.chain.active[103:])
        txs = [*(tx for block in blocks for tx in block.txs), *self.chain.mempool.values()]
        spent = {txin.outpoint for tx in txs for txin in tx.inputs}
        coins = [(purse, tx) for tx in txs for purse in PURSES
                 if tx.outputs[0].script == purse.script and tx.outpoint(0) not in spent]
        if coins:
            purse, tx = self.chance.choice(coins)
            to = self.chance.choice([*PURSES, STRANGER])
            self.chain.send(purse.sweep(tx, to.script, fee=100))

    def replace(self):
        if self.chain.mempool:
            old = self.chance.choice(list(self.chain.mempool.values()))
            to = self.chance.choice([*PURSES, STRANGER])
            self.chain.send(Tx(old.inputs, [Output(old.outputs[0].sats - 1, to.script)]))

    def mine(self):
        waiting = list(self.chain.mempool.values())
        self.chain.mine(*waiting[:self.chance.randint(0, len(waiting))])

    def reorg(self):
        depth = min(self.chance.randint(1, 4), self.chain.height - 102)
        if depth:
            with self.chain.lock:  # a node never shows a tip with less work than before
                self.chain.rewind(depth)
                self.replace()
                for _ in range(depth + 1):
                    self.mine()

    def restart(self):
        self.runs[-1].kill()
        self.start()

    def add_item(self):
        if len(self.watched) < len(PURSES):
            self.watched = PURSES[:len(self.watched) + 1]
            self.case.cli("watch", self.watched[-1].address)

    def catch_up(self):
        self.case.wait_status(self.runs[-1], block=self.chain.tip.id, scanned=self.chain.height)


@for_each_source
class RandomHistories(Case):
    def check(self, seed):
        story = Story(self, seed)
        weights = {story.pay: 6, story.spend: 5, story.replace: 2, story.mine: 6, story.reorg: 2,
                   story.restart: 1, story.add_item: 1, story.catch_up: 3}
        for step in story.chance.choices(list(weights), weights.values(), k=STEPS):
            step()
        self.mark(story.chain, story.runs[-1])
        self.wait_status(story.runs[-1], checked=story.chain.height, synced=True)

        txs, coins = walk(story.chain, {purse.script for purse in [MARK, *story.watched]})
        self.assertEqual({coin["outpoint"]: coin["sats"] for coin in self.cli("coins")}, coins)
        log = self.cli("events")
        states = {event["txid"]: event["event"] for event in log if "txid" in event}
        self.assertEqual({txid for txid in states if states[txid] in ("confirmed", "settled")},
                         {tx.txid for tx in txs})
        self.assertNotIn("peer_omitted", [event.get("code") for event in log])

    def test_seed_1(self):
        self.check(1)

    def test_seed_2(self):
        self.check(2)

    def test_seed_3(self):
        self.check(3)
