"""Finding peers, keeping them, and doing without those that are slow or gone."""
import itertools
import re

from harness import MARK, SHOP, Case, for_each_source, free_port, txids, wait_for
from harness.histories import trade
from harness.relay import delay, drop, wait_until_quiet
from receivers import Socks
from testpeer import Message, Service, wire

PRUNED = Service.ALL & ~Service.NETWORK
ANSWERS = ("merkleblock", "block", "cfilter")


def gossip(*peers):
    return [("127.0.0.1", peer.port) for peer in peers]


class Connections(Case):
    def assert_gives_up(self, peer, *reasons, args=()):
        daemon = self.once(peer, "--timeout", 3, SHOP.address, *args, status=1)
        for reason in (peer.endpoint, *reasons):
            self.assertIn(reason, daemon.stderr)

    def test_a_peer_without_bloom_filters_is_named(self):
        peer = self.peer(self.chain(), services=Service.ALL & ~Service.BLOOM)
        self.assert_gives_up(peer, "-peerbloomfilters=1", args=("--source", "bloom"))
        self.assertEqual(peer.conduct.offences, [])

    def test_a_peer_without_compact_filters_is_named(self):
        peer = self.peer(self.chain(), services=Service.ALL & ~Service.FILTERS)
        self.assert_gives_up(peer, "-peerblockfilters=1", args=("--source", "filters"))

    def test_a_pruned_peer_is_named_when_old_blocks_are_needed(self):
        chain = self.chain()
        chain.skip(400)
        self.assert_gives_up(self.peer(chain, services=PRUNED), "pruned")

    def test_a_closed_port_is_named(self):
        endpoint = f"127.0.0.1:{free_port()}"
        daemon = self.once([], "--connect", endpoint, "--timeout", 3, SHOP.address, status=1)
        self.assertRegex(daemon.stderr, f"{endpoint}.*refused")

    def test_a_peer_that_never_greets_is_named(self):
        self.assert_gives_up(self.peer(self.chain(), up=drop("version")))

    def test_a_peer_that_starts_later_is_found(self):
        chain = self.chain()
        peer = self.peer(chain)
        peer.go_down()
        chain.mine(paid := chain.pay(SHOP.script))
        daemon = self.start(peer, SHOP.address)
        self.wait_status(daemon, peers=0, synced=False)
        peer.come_back()
        daemon.wait("confirmed", paid)

    def test_blocks_mined_during_an_outage_are_scanned(self):
        chain = self.chain()
        peer = self.peer(chain)
        daemon = self.live(peer, SHOP.address, MARK.address)
        peer.go_down()
        self.wait_status(daemon, peers=0)
        txs = trade(chain, 3)
        peer.come_back()
        last = self.mark(chain, daemon)
        self.assertEqual(daemon.txids(), txids(*txs, last))

    def test_a_ping_gets_its_nonce_back(self):
        peer = self.peer(self.chain())
        daemon = self.live(peer, SHOP.address)
        peer.inject(Message("ping", b"12345678"))
        daemon.wait_until(lambda: b"12345678" in peer.payloads("pong"), "the pong")

    def test_blocks_announced_by_inv_are_followed(self):
        chain = self.chain()
        daemon = self.live(self.peer(chain, up=drop("sendheaders")), MARK.address)
        self.assertEqual(daemon.wait("confirmed", self.mark(chain, daemon))["height"], 103)

    def test_a_height_that_a_peer_only_claims_is_not_waited_for(self):
        def boast(message):
            return [wire.version(Service.ALL, 10**6) if message.command == "version" else message]
        chain = self.chain()
        daemon = self.once([self.peer(chain, down=boast), self.peer(chain)], SHOP.address)
        self.assertEqual(daemon.wait("synced")["height"], 102)


@for_each_source
class SharedWork(Case):
    def assert_left_behind(self, **misbehaviour):
        chain = self.chain()
        txs = trade(chain, 30, gap=9)
        good = [self.peer(chain, down=delay(0.3, "version")) for _ in range(2)]
        daemon = self.once([self.peer(chain, **misbehaviour), *good], SHOP.address)
        self.assertEqual(daemon.txids(), txids(*txs))
        self.assertNotIn("peer_omitted", daemon.warnings())

    def test_a_stalling_peer_loses_its_work(self):
        self.assert_left_behind(up=drop("getdata", "getcfilters", "ping"))

    def test_a_trickling_peer_loses_its_work(self):
        self.assert_left_behind(down=delay(2, *ANSWERS))

    def test_a_peer_that_passes_over_requests_loses_its_work(self):
        self.assert_left_behind(up=drop("getdata", "getcfilters"))

    def test_a_pruned_peer_is_asked_for_recent_blocks_only(self):
        chain = self.chain()
        txs = trade(chain, 10, gap=50)
        pruned = self.peer(chain, services=PRUNED)
        daemon = self.once([pruned, self.peer(chain)], SHOP.address)
        self.assertEqual((daemon.txids(), pruned.conduct.offences), (txids(*txs), []))
        self.new_datadir()
        daemon = self.once(pruned, "--since", chain.height - 52, SHOP.address)
        self.assertEqual((daemon.txids(), pruned.conduct.offences), (txids(*txs[-2:]), []))

    def test_a_connection_that_breaks_in_mid_scan_loses_nothing(self):
        def cut(message):
            if message.command in ANSWERS and next(answers) in (107, 150):
                peer.drop_connections()
            return [message]
        answers = itertools.count()
        chain = self.chain()
        txs = trade(chain, 20)
        peer = self.peer(chain, down=cut)
        self.assertEqual(self.once(peer, SHOP.address).txids(), txids(*txs))
        self.assertGreater(peer.connections, 1)


class Discovery(Case):
    source = "bloom"

    def seed(self, chain, *known, **options):
        """A peer that has addresses and nothing else of use."""
        seed = self.peer(chain, services=Service.NETWORK | Service.WITNESS, **options)
        seed.conduct.gossip = gossip(*known)
        return seed

    def assert_finds_a_peer(self, **options):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        seed = self.seed(chain, self.peer(chain), **options)
        self.start(seed, "--quorum", 1, SHOP.address, via="--seed-node").wait("confirmed", paid)

    def test_peers_are_learnt_from_addrv2(self):
        self.assert_finds_a_peer()

    def test_peers_are_learnt_from_addr(self):
        self.assert_finds_a_peer(up=drop("sendaddrv2"))

    def test_peers_are_remembered_across_a_restart(self):
        chain = self.chain()
        seed = self.seed(chain, self.peer(chain), self.peer(chain))
        self.live(seed, MARK.address, via="--seed-node").stop()
        seed.go_down()
        self.mark(chain, self.start(seed, MARK.address, via="--seed-node"))

    def test_a_lost_peer_is_replaced_by_one_heard_of_later(self):
        chain = self.chain()
        first, spare = self.peer(chain), self.peer(chain)
        daemon = self.live(self.seed(chain, first), "--quorum", 1, MARK.address, via="--seed-node")
        first.inject(wire.addresses(gossip(spare), Service.ALL))
        wait_until_quiet(first)
        first.go_down()
        self.mark(chain, daemon)

    def test_eight_peers_at_most_and_the_filter_for_those_in_use(self):
        chain = self.chain()
        peers = [self.peer(chain) for _ in range(14)]
        daemon = self.live(self.seed(chain, *peers), "--since", 102, MARK.address,
                           via="--seed-node")
        self.wait_status(daemon, peers=8)
        self.mark(chain, daemon)
        wait_for(lambda: sum(len(peer.links) for peer in peers) == 8, "eight connections")
        for peer in peers:
            used = peer.requested(wire.INV_FILTERED_BLOCK) or peer.payloads("mempool")
            self.assertTrue(used or not peer.filters_loaded())

    def test_a_proxy_gets_the_fixed_seeds_onions_too(self):
        proxy, self.network = self.own(Socks()), "main"  # it refuses every connection
        daemon = self.start([], "--proxy", proxy.endpoint)
        for pattern in (r"\w{56}\.onion", r"[\d.]+"):
            daemon.wait_until(lambda: any(re.fullmatch(pattern, t[1]) for t in proxy.targets),
                              f"a seed like {pattern}")

    def test_connect_ignores_gossip(self):
        chain = self.chain()
        chosen, other = self.peer(chain), self.peer(chain)
        daemon = self.live(chosen, MARK.address)
        chosen.inject(wire.addresses(gossip(other), Service.ALL))
        wait_until_quiet(chosen)
        chosen.drop_connections()
        self.mark(chain, daemon)
        self.assertEqual((other.connections, chosen.payloads("getaddr")), (0, []))
