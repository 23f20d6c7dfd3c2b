"""What a peer serves: a chain of blocks and a mempool, in memory. Nothing is validated."""
import threading
from collections.abc import Callable, Iterable, Sequence

from .encoding import ZERO_HASH, hash256
from .gcs import compact_filter
from .script import OP_RETURN
from .tx import Block, Header, Tx


class Chain:
    """Other threads hold `lock` while they read it."""

    def __init__(self, network: str, first_height: int, headers: Sequence[Header],
                 blocks: Iterable[Block] = ()) -> None:
        """`headers` is the active chain from `first_height` on; any block may be missing."""
        self.network = network
        self.first_height = first_height
        self.lock = threading.RLock()
        self.active = list(headers)
        # These keep what has left the active chain, too.
        self.headers = {header.hash: header for header in headers}
        self.heights = {header.hash: first_height + i for i, header in enumerate(headers)}
        self.blocks = {block.hash: block for block in blocks}
        self.mempool: dict[bytes, Tx] = {}
        # Each is called with a transaction that entered the mempool, or with None for a new tip.
        self.listeners: list[Callable[[Tx | None], None]] = []
        self._mined = {tx.hash: tx for block in self.blocks.values() for tx in block.txs}
        self._filters: dict[bytes, bytes] = {}
        self._filter_headers: dict[tuple[bytes, bytes], bytes] = {}

    @property
    def tip(self) -> Header:
        return self.active[-1]

    @property
    def height(self) -> int:
        return self.first_height + len(self.active) - 1

    def at(self, height: int) -> Header:
        return self.active[height - self.first_height]

    def checkpoint(self, height: int) -> str:
        """The value for spvd's --checkpoint."""
        return f"{height}:{self.at(height).id}"

    def is_active(self, digest: bytes) -> bool:
        height = self.heights.get(digest)
        return height is not None and height <= self.height and self.at(height).hash == digest

    def ancestry(self, digest: bytes, first_height: int) -> list[bytes]:
        """The block hashes from `first_height` up to that block, on its own branch."""
        run = []
        while self.heights.get(digest, -1) >= first_height:
            run.append(digest)
            digest = self.headers[digest].parent
        return run[::-1]

    def submit(self, block: Block) -> None:
        """Makes the block the tip."""
        with self.lock:
            self.active.append(block.header)
            self.headers[block.hash] = block.header
            self.heights[block.hash] = self.height
            self.blocks[block.hash] = block
            for tx in block.txs:
                self._mined[tx.hash] = tx
                self.mempool.pop(tx.hash, None)
                self._evict_conflicts(tx)
        self._tell(None)

    def rewind(self, count: int) -> None:
        """Drops the last blocks. As in Core, their transactions wait again, unannounced."""
        with self.lock:
            dropped = [self.blocks[header.hash] for header in self.active[-count:]]
            del self.active[-count:]
            self.mempool = {tx.hash: tx for block in dropped for tx in block.txs[1:]} | self.mempool

    def send(self, tx: Tx) -> Tx:
        """Puts it in the mempool, in place of whatever it conflicts with."""
        with self.lock:
            self._evict_conflicts(tx)
            self.mempool[tx.hash] = tx
        self._tell(tx)
        return tx

    def has_tx(self, digest: bytes) -> bool:
        return digest in self.mempool or digest in self._mined

    def filter_scripts(self, digest: bytes) -> set[bytes]:
        """What BIP158 puts in a block's filter, less the spent scripts that are not known here."""
        scripts = set()
        for tx in self.blocks[digest].txs if digest in self.blocks else ():
            scripts |= {script for _, script in tx.outputs if not script.startswith(OP_RETURN)}
            for txin in tx.inputs:
                if parent := self._mined.get(txin.outpoint[:32]):
                    scripts.add(parent.outputs[int.from_bytes(txin.outpoint[32:], "little")].script)
        return scripts - {b""}

    def filter(self, digest: bytes) -> bytes:
        if digest not in self._filters:
            self._filters[digest] = compact_filter(digest, self.filter_scripts(digest))
        return self._filters[digest]

    def filter_headers(self, stop: bytes, false_filters: dict[bytes, bytes]) -> dict[int, bytes]:
        """By height, up to that block."""
        found, previous = {}, ZERO_HASH
        for digest in self.ancestry(stop, 0):
            link = false_filters.get(digest) or self.filter(digest), previous
            if link not in self._filter_headers:
                self._filter_headers[link] = hash256(hash256(link[0]) + previous)
            found[self.heights[digest]] = previous = self._filter_headers[link]
        return found

    def _evict_conflicts(self, winner: Tx) -> None:
        spent = {txin.outpoint for txin in winner.inputs}
        evicted: set[bytes] = set()
        for tx in list(self.mempool.values()):  # parents come before their children
            if any(i.outpoint in spent or i.outpoint[:32] in evicted for i in tx.inputs):
                evicted.add(tx.hash)
                del self.mempool[tx.hash]

    def _tell(self, news: Tx | None) -> None:
        for listener in list(self.listeners):
            listener(news)
