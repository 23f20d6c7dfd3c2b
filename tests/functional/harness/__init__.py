"""Drives the built programs from outside, on loopback. Tests derive from `Case`.

    class Payments(Case):
        def test_a_payment_is_confirmed(self):
            chain = self.chain()                # or self.node(), a real node
            daemon = self.live(self.peer(chain), SHOP.address)
            chain.mine(paid := chain.pay(SHOP.script, 5000))
            self.assertEqual(daemon.wait("confirmed", paid)["matches"][0]["sats"], 5000)

$SPVD_BUILD names the folder of the programs (build), $SPVD_TEST_DATA that of the public data
(../shared/data), and $BITCOIND the node (bitcoind, else litecoind).
"""
from testpeer.server import free_port

from .case import MARK, SHOP, SOURCES, Case, for_each_source, txids
from .daemon import Daemon
from .environment import BUILD, PATIENCE, ROOT, data_file, wait_for
from .node import Node
from .relay import Relay

__all__ = [
    "BUILD", "MARK", "PATIENCE", "ROOT", "SHOP", "SOURCES", "Case", "Daemon", "Node", "Relay",
    "data_file", "for_each_source", "free_port", "txids", "wait_for",
]
