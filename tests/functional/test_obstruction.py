"""One peer cannot hold up the others, steer the choice of a source, or run up the cost."""
import itertools
import time

from harness import SHOP, Case
from harness.histories import invented
from harness.relay import drop, wait_until_quiet
from testpeer import STRANGER, Header, Message, Service, Tx, hash256, wire
from testpeer.encoding import uint
from testpeer.gcs import compact_filter
from testpeer.merkle import merkle_proof

NO_BLOOM, NO_FILTERS = Service.ALL & ~Service.BLOOM, Service.ALL & ~Service.FILTERS


def whole_blocks(*peers):
    return {digest for peer in peers for digest in peer.requested(wire.INV_BLOCK)}


class EndlessHeaders(Case):
    def test_batches_that_connect_to_nothing(self):
        def answer(message):
            if message.command != "getheaders":
                return [message]
            nuisance.inject(wire.headers(next(answers)))
            time.sleep(0.3)
            return []
        run = [Header(1, b"\7" * 32, bytes(32), 0, 0, 0)]
        while len(run) < 2000:
            run.append(Header(1, run[-1].hash, bytes(32), 0, 0, 0))
        chain = self.chain(clock=int(time.time()) - 5000)
        chain.skip(3903)
        honest = [self.peer(chain), self.peer(chain)]
        self.once(honest, "--since", 4005, SHOP.address)
        chain.mine(paid := chain.pay(SHOP.script))
        answers = itertools.chain([chain.active[1:2001]], itertools.repeat(run))
        nuisance = self.peer(chain, up=answer)
        daemon = self.once([*honest, nuisance], "--timeout", 60, "--since", 4005, SHOP.address)
        self.assertEqual(daemon.txids(), [paid.txid])


class Steering(Case):
    def test_auto_leaves_a_bloom_peer_that_refuses(self):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        refuser = self.peer(chain, services=NO_FILTERS, up=drop("getdata"))
        daemon = self.once([refuser, self.peer(chain, services=NO_BLOOM)], SHOP.address)
        self.assertEqual(daemon.txids(), [paid.txid])


class Stalling(Case):
    source = "bloom"

    def test_an_answer_now_and_then_does_not_excuse_refusals(self):
        def grudge(message):
            if message.command != "getdata":
                return [message]
            first = wire.parse_inventory(message.payload)[:1]
            return [] if next(requests) % 5 else [wire.inventory("getdata", first)]
        requests = itertools.count(1)
        chain = self.chain()
        chain.skip(400)
        chain.mine(paid := chain.pay(SHOP.script))
        grudging = self.peer(chain, up=grudge)
        daemon = self.once([grudging, self.peer(chain)], SHOP.address)
        self.assertEqual(daemon.txids(), [paid.txid])
        self.assertLess(sum(told.command == "merkleblock" for told in grudging.told), 100)


class Costs(Case):
    def test_a_false_number_of_transactions_is_punished(self):
        def miscount(message):
            block = message.command == "merkleblock" and chain.blocks[hash256(message.payload[:80])]
            if not block or len(block.txs) != 4:
                return [] if message.command == "tx" else [message]
            proof = merkle_proof(block.header, [tx.hash for tx in block.txs], [0])
            return [Message("merkleblock", proof[:80] + uint(3, 4) + proof[84:]),
                    Message("tx", block.txs[0].raw(witness=False))]
        chain = self.chain()
        for _ in range(30):
            chain.mine(*(chain.pay(STRANGER.script) for _ in range(3)))
        honest, liar = self.peer(chain), self.peer(chain, down=miscount)
        daemon = self.once([honest, liar], "--source", "bloom", "--since", 103, SHOP.address)
        [warning] = daemon.find("warning", code="peer_omitted")
        self.assertIn(f"{liar.endpoint} gave a false number", warning["message"])
        self.assertLess(len(whole_blocks(honest, liar)), 5)

    def padder(self, chain):
        """A peer whose compact filters hold an element too many, which no block can disprove."""
        peer = self.peer(chain)
        for digest in chain.blocks:
            scripts = chain.filter_scripts(digest) | {b"extra"}
            peer.conduct.false_filters[digest] = compact_filter(digest, scripts)
        return peer

    def test_a_found_peer_that_keeps_disputing_filters_is_left(self):
        chain = self.chain()
        chain.skip(300)
        chain.mine(paid := chain.pay(SHOP.script))
        honest, padder = self.peer(chain), self.padder(chain)
        honest.conduct.gossip = [("127.0.0.1", padder.port)]
        daemon = self.live(honest, "--source", "filters", SHOP.address, via="--seed-node")
        self.assertEqual((daemon.txids(), padder.connections), ([paid.txid], 1))
        daemon.wait_until(lambda: not padder.links, "the peer to be dropped")
        self.assertNotIn("peer_omitted", daemon.warnings())
        self.assertLess(len(whole_blocks(honest, padder)), 200)

    def test_named_peers_that_dispute_filters_are_kept(self):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        peers = [self.peer(chain), self.padder(chain)]
        daemon = self.once(peers, "--source", "filters", SHOP.address)
        self.assertEqual((daemon.txids(), daemon.warnings()), ([paid.txid], []))
        self.assertEqual([peer.connections for peer in peers], [1, 1])

    def test_a_capped_peer_warns_once_however_often_it_reconnects(self):
        peer = self.peer(self.chain())
        daemon = self.live(peer, "--source", "bloom", SHOP.address)
        fakes = [invented(number, SHOP.script) for number in range(4000)]
        halves = [Tx([fake.inputs[0] for fake in half], half[0].outputs)
                  for half in (fakes[:2000], fakes[2000:])]
        for visit in range(1, 4):
            daemon.wait_until(lambda: len(peer.payloads("mempool")) >= visit, "it to listen")
            peer.inject(*(Message("tx", tx.raw(witness=False)) for tx in halves))
            wait_until_quiet(peer)
            peer.drop_connections()
        daemon.stop()
        self.assertEqual(daemon.warnings().count("mempool_capped"), 1)
