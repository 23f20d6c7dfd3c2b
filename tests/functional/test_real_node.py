"""Whole stories against a real node, through each source."""
from harness import MARK, SHOP, Case, for_each_source, txids
from harness.histories import trade
from testpeer import BANK, STRANGER, Purse, wire


@for_each_source
class RealNode(Case):
    def test_history_then_the_tip_a_reorg_and_a_restart_of_the_node(self):
        node, legacy = self.node(), Purse("legacy", legacy=True)
        txs = trade(node, 4) + trade(node, 2, purse=legacy)
        node.wait_for_filters()
        daemon = self.live(node, SHOP.address, legacy.address, MARK.address)
        self.assertEqual(daemon.txids(), txids(*txs))
        for event in daemon.find("confirmed"):
            self.assertEqual(node.rpc("verifytxoutproof", event["proof"]), [event["txid"]])

        old = node.mine(paid := node.pay(SHOP.script))
        daemon.wait("confirmed", paid)
        node.rewind(1)
        node.mine()
        new = node.mine(paid)
        daemon.wait("confirmed", paid, block=new.id)
        self.assertEqual([event["block"] for event in daemon.find("reorged")], [old.id])

        node.stop()
        self.wait_status(daemon, peers=0)
        node.start()
        node.mine(swept := SHOP.sweep(paid, STRANGER.script))
        daemon.wait("confirmed", swept)
        self.assertNotIn("peer_omitted", daemon.warnings())

    def test_a_payment_is_seen_and_replaced_through_its_parent(self):
        node = self.node()
        node.wait_for_filters()
        relay = self.relay(node)
        daemon = self.live(relay, SHOP.address)
        parent = node.send(node.pay(STRANGER.script))
        daemon.wait("seen", paid := node.send(STRANGER.sweep(parent, SHOP.script)))
        raw = {parent.raw(), parent.raw(witness=False)}
        daemon.wait_until(lambda: any(m.payload in raw for m in list(relay.told)), "the parent")
        theft = node.send(node.double_spend(parent, to=BANK.script))
        daemon.wait("replaced", paid, by=theft.txid, mined=False)
        node.mine(theft)
        daemon.wait("replaced", paid, by=theft.txid, mined=True)


class DefaultNode(Case):
    def test_a_node_with_default_settings_serves_blocks_and_its_mempool(self):
        node = self.node(bloom=False, filters=False)
        txs = trade(node, 2)
        relay = self.relay(node)
        daemon = self.live(relay, SHOP.address)
        self.assertEqual(daemon.txids(), txids(*txs))
        daemon.wait_until(lambda: wire.wants_relay(relay.payloads("version")[-1]), "relay")
        self.wait_status(daemon, source="blocks", peers=1)
        daemon.wait_until(lambda: node.send(node.pay(SHOP.script)) and daemon.find("seen"), "seen")
