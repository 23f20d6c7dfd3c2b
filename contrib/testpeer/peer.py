"""A peer that serves a chain as Bitcoin Core does, until it is told to misbehave."""
import socket

from .chain import Chain
from .gcs import compact_filter
from .server import MessageServer, Rewrite, unchanged
from .session import Conduct, Session
from .tx import Block, Tx
from .wire import Service


class Peer(MessageServer):
    """Several may share a chain. Without Service.NETWORK it acts as a pruned node."""

    def __init__(self, chain: Chain, services: int = Service.ALL, up: Rewrite = unchanged,
                 down: Rewrite = unchanged, port: int = 0, host: str = "127.0.0.1") -> None:
        self.chain = chain
        self.conduct = Conduct(services)
        self.sessions: list[Session] = []
        super().__init__(chain.network, up, down, port, host)

    def serve(self, link: socket.socket) -> None:
        session = Session(self, link, self.chain, self.conduct)
        self.sessions.append(session)
        try:
            session.run()
        finally:
            self.sessions.remove(session)

    def hide(self, *txs: Tx) -> None:
        """Leaves them out of filtered blocks, whose proofs stay valid, and never relays them."""
        self.conduct.hidden |= {tx.hash for tx in txs}

    def falsify_filter(self, block: Block, without: bytes) -> None:
        """Leaves a script out of the block's compact filter, under filter headers to match."""
        scripts = self.chain.filter_scripts(block.hash) - {without}
        self.conduct.false_filters[block.hash] = compact_filter(block.hash, scripts)
