"""One connection of a peer: the handshake, the answers and the announcements."""
import contextlib
import itertools
import queue
import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from . import bloom, wire
from .chain import Chain
from .encoding import ZERO_HASH, Reader, hash256, sized, uint, vector
from .merkle import merkle_proof
from .server import MessageServer, hang_up, in_background
from .tx import Block, Tx
from .wire import Message, Service

MAX_HEADERS, MAX_ANNOUNCED_HEADERS, MAX_LOCATOR, MAX_INVENTORY = 2000, 8, 101, 50_000
MAX_CFILTERS, MAX_CFHEADERS, CFCHECKPT_INTERVAL = 1000, 2000, 1000
PRUNED_DEPTH = 290
_FEATURES = {"wtxidrelay", "sendaddrv2"}
_HANDSHAKE = {"version", "verack"}


@dataclass
class Conduct:
    """How a peer behaves on all its connections. Change it at any time."""
    services: int
    hidden: set[bytes] = field(default_factory=set)
    false_filters: dict[bytes, bytes] = field(default_factory=dict)
    filter_height: int | None = None  # how far a lagging filter index has come
    gossip: list[tuple[str, int]] = field(default_factory=list)  # the answer to `getaddr`
    offences: list[str] = field(default_factory=list)  # why it hung up on the client


class Offence(Exception):
    """The client did something that Core disconnects for."""


def _require(condition: object, offence: str) -> None:
    if not condition:
        raise Offence(offence)


class Session:
    """One thread reads and another does all else, so answers keep the order of the requests."""

    def __init__(self, server: MessageServer, link: socket.socket, chain: Chain,
                 conduct: Conduct) -> None:
        self._server, self._link, self._chain, self._conduct = server, link, chain, conduct
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[Tx | None] = queue.SimpleQueue()
        self._ready = False
        self._relay = False
        self._wishes: set[str] = set()
        self._orphans: list[Tx] = []
        self._bloom: bloom.Bloom | None = None
        self._best_header_sent = ZERO_HASH
        self._tip_announced = ZERO_HASH

    def run(self) -> None:
        self._chain.listeners.append(self._on_news)
        in_background(self._read)
        try:
            while task := self._tasks.get():
                task()
        except Offence as offence:
            self._conduct.offences.append(str(offence))
        finally:
            self._chain.listeners.remove(self._on_news)
            hang_up(self._link)

    def ping(self, nonce: bytes) -> None:
        """Pings the client once all that it has asked for so far is answered."""
        self._tasks.put(lambda: self._tell(Message("ping", nonce)))

    def announce(self, txs: list[Tx]) -> None:
        """Tells a client that listens of those waiting transactions, in one `inv`."""
        if self._ready and self._relay:
            self._tasks.put(lambda: self._announce_txs(txs))

    def _read(self) -> None:
        try:
            with self._link.makefile("rb") as stream:
                for message in wire.read_messages(stream):
                    self._server.heard.append(message)
                    self._queue(message)
        finally:
            self._tasks.put(None)

    def _queue(self, original: Message) -> None:
        def handle() -> None:
            for command, payload in self._server.up(original):
                handler = getattr(self, f"_handle_{command}", None)
                if command in _FEATURES:
                    _require(not self._ready, f"{command} after verack")
                if command in _FEATURES or command == "sendheaders":
                    self._wishes.add(command)
                elif handler and (self._ready or command in _HANDSHAKE):
                    with contextlib.suppress(EOFError):  # Core drops what does not parse
                        handler(Reader(payload))
        self._tasks.put(handle)

    def _tell(self, *messages: Message) -> None:
        self._server.tell(self._link, *messages)

    def _offers(self, service: Service) -> bool:
        return bool(self._conduct.services & service)

    # Handshake and housekeeping

    def _handle_version(self, reader: Reader) -> None:
        payload = reader.take(reader.left)
        self._relay = wire.wants_relay(payload)
        modern = Reader(payload).uint(4) >= wire.PROTOCOL_VERSION
        self._tell(wire.version(self._conduct.services, self._chain.height),
                   *(Message(feature) for feature in sorted(_FEATURES) if modern),
                   Message("verack"))

    def _handle_verack(self, _: Reader) -> None:
        self._ready = True
        self._tell(Message("sendcmpct", b"\0" + uint(2, 8)), Message("ping", uint(1, 8)),
                   Message("feefilter", uint(1000, 8)))

    def _handle_ping(self, reader: Reader) -> None:
        self._tell(Message("pong", reader.take(8)))

    def _handle_getaddr(self, _: Reader) -> None:
        if self._conduct.gossip:
            v2 = "sendaddrv2" in self._wishes
            self._tell(wire.addresses(self._conduct.gossip, Service.ALL, v2))

    # Announcements

    def _on_news(self, news: Tx | None) -> None:
        self._news.put(news)
        self._tasks.put(self._announce)

    def _announce(self) -> None:
        while not self._news.empty():
            tx = self._news.get()
            if self._ready and tx is None:
                self._announce_tip()
            elif self._ready and self._relay and tx:
                self._announce_txs([tx])

    def _announce_txs(self, txs: list[Tx]) -> None:
        by_wtxid = "wtxidrelay" in self._wishes
        entries = [(wire.INV_WTX, tx.witness_hash) if by_wtxid else (wire.INV_TX, tx.hash)
                   for tx in txs if tx.hash in self._chain.mempool and self._matches(tx)]
        if entries:
            self._tell(wire.inventory("inv", entries))

    def _announce_tip(self) -> None:
        chain = self._chain
        with chain.lock:
            tip = chain.tip.hash
            if tip in (self._best_header_sent, self._tip_announced):
                return
            self._tip_announced = tip
            shared = self._best_header_sent
            while shared in chain.headers and not chain.is_active(shared):
                shared = chain.headers[shared].parent
            run = chain.active[chain.heights.get(shared, -1) + 1 - chain.first_height:]
        if "sendheaders" in self._wishes and shared in chain.headers and (
                0 < len(run) <= MAX_ANNOUNCED_HEADERS):
            self._best_header_sent = tip
            self._tell(wire.headers(run))
        else:
            self._tell(wire.inventory("inv", [(wire.INV_BLOCK, tip)]))

    # Headers, blocks and transactions

    def _handle_getheaders(self, reader: Reader) -> None:
        reader.uint(4)
        locator, stop = reader.vector(Reader.hash), reader.hash()
        _require(len(locator) <= MAX_LOCATOR, "oversized locator")
        chain = self._chain
        with chain.lock:
            if locator:
                fork = next(filter(chain.is_active, locator), chain.active[0].hash)
                first = chain.heights[fork] + 1 - chain.first_height
                run = chain.active[first:first + MAX_HEADERS]
                hashes = [header.hash for header in run]
                run = run[:hashes.index(stop) + 1] if stop in hashes else run
            elif stop in chain.headers:
                run = [chain.headers[stop]]
            else:
                return
            self._best_header_sent = run[-1].hash if run else chain.tip.hash
        self._tell(wire.headers(run))

    def _handle_getdata(self, reader: Reader) -> None:
        entries = wire.parse_inventory(reader.take(reader.left))
        _require(len(entries) <= MAX_INVENTORY, "oversized getdata")
        missing = []
        for kind, digest in entries:
            if kind & ~wire.INV_WITNESS not in (wire.INV_TX, wire.INV_WTX):
                self._serve_block(kind, digest)
                self._announce()
            elif tx := self._find_tx(digest):
                self._tell(Message("tx", tx.raw(witness=kind != wire.INV_TX)))
            else:
                missing.append((kind, digest))
        if missing and (self._relay or self._offers(Service.BLOOM)):
            self._tell(wire.inventory("notfound", missing))

    def _ask_for(self, digests: list[bytes]) -> None:
        entries = [(wire.INV_TX | wire.INV_WITNESS, digest) for digest in digests
                   if not self._chain.has_tx(digest)]
        if entries:
            self._tell(wire.inventory("getdata", entries))

    def _handle_inv(self, reader: Reader) -> None:
        entries = wire.parse_inventory(reader.take(reader.left))
        self._ask_for([digest for kind, digest in entries if kind == wire.INV_TX])

    def _handle_tx(self, reader: Reader) -> None:
        """Checks no script. An orphan's parents are asked for, and it is kept until they come."""
        tx = Tx.read(reader)
        self._orphans.insert(0, tx)
        self._ask_for([txin.outpoint[:32] for txin in tx.inputs])
        while self._orphans and all(self._chain.has_tx(txin.outpoint[:32])
                                    for txin in self._orphans[0].inputs):
            self._chain.send(self._orphans.pop(0))

    def _find_tx(self, digest: bytes) -> Tx | None:
        if not self._relay and not self._offers(Service.BLOOM):
            return None
        with self._chain.lock:
            latest = self._chain.blocks.get(self._chain.tip.hash)
            known = itertools.chain(self._chain.mempool.values(), latest.txs if latest else ())
            return self._chain.mempool.get(digest) or next(
                (tx for tx in known if digest in (tx.hash, tx.witness_hash)), None)

    def _serve_block(self, kind: int, digest: bytes) -> None:
        block = self._chain.blocks.get(digest)
        if block is None:
            return
        depth = self._chain.height - self._chain.heights[digest]
        _require(self._offers(Service.NETWORK) or depth <= PRUNED_DEPTH, "asked for a pruned block")
        if kind & ~wire.INV_WITNESS == wire.INV_BLOCK:
            self._tell(Message("block", block.raw(witness=kind != wire.INV_BLOCK)))
        elif kind == wire.INV_FILTERED_BLOCK and self._bloom:
            self._serve_filtered_block(block)

    # BIP37

    def _matches(self, tx: Tx) -> bool:
        hit = self._bloom is None or self._bloom.match(tx)
        return hit and tx.hash not in self._conduct.hidden

    def _serve_filtered_block(self, block: Block) -> None:
        marked = [position for position, tx in enumerate(block.txs) if self._matches(tx)]
        proof = merkle_proof(block.header, [tx.hash for tx in block.txs], marked)
        self._tell(Message("merkleblock", proof),
                   *(Message("tx", block.txs[position].raw(witness=False)) for position in marked))

    def _handle_filterload(self, reader: Reader) -> None:
        _require(self._offers(Service.BLOOM), "filterload without the service")
        loaded = bloom.Bloom.parse(reader.take(reader.left))
        _require(len(loaded.bits) <= bloom.MAX_BYTES and loaded.functions <= bloom.MAX_FUNCTIONS,
                 "oversized filter")
        self._bloom, self._relay = loaded, True

    def _handle_filteradd(self, reader: Reader) -> None:
        element = reader.sized()
        if self._bloom is None or len(element) > bloom.MAX_ELEMENT_BYTES:
            raise Offence("bad filteradd")
        self._bloom.add(element)

    def _handle_filterclear(self, _: Reader) -> None:
        _require(self._offers(Service.BLOOM), "filterclear without the service")
        self._bloom, self._relay = None, True

    def _handle_mempool(self, _: Reader) -> None:
        _require(self._offers(Service.BLOOM), "mempool without the service")
        with self._chain.lock:
            waiting = list(self._chain.mempool.values())
        self._announce_txs(waiting)

    # BIP157

    def _filter(self, digest: bytes) -> bytes:
        return self._conduct.false_filters.get(digest) or self._chain.filter(digest)

    def _filter_headers(self, stop: bytes) -> dict[int, bytes]:
        return self._chain.filter_headers(stop, self._conduct.false_filters)

    def _can_serve_filters(self, filter_type: int, stop: bytes) -> bool:
        _require(self._offers(Service.FILTERS) and filter_type == 0, "filters are not offered")
        _require(stop in self._chain.heights, "unknown stop hash")
        indexed = self._conduct.filter_height
        return indexed is None or self._chain.heights[stop] <= indexed

    def _filter_range(self, reader: Reader, limit: int) -> list[bytes]:
        """The blocks that a request names; none if the index lags behind them."""
        filter_type, start, stop = reader.uint(1), reader.uint(4), reader.hash()
        indexed = self._can_serve_filters(filter_type, stop)
        _require(0 <= self._chain.heights[stop] - start < limit, "bad range of filters")
        return self._chain.ancestry(stop, start) if indexed else []

    def _handle_getcfilters(self, reader: Reader) -> None:
        for digest in self._filter_range(reader, MAX_CFILTERS):
            self._tell(Message("cfilter", b"\0" + digest + sized(self._filter(digest))))

    def _handle_getcfheaders(self, reader: Reader) -> None:
        if run := self._filter_range(reader, MAX_CFHEADERS):
            before = self._chain.heights[run[0]] - 1
            previous = self._filter_headers(run[0]).get(before, ZERO_HASH)
            hashes = vector(hash256(self._filter(digest)) for digest in run)
            self._tell(Message("cfheaders", b"\0" + run[-1] + previous + hashes))

    def _handle_getcfcheckpt(self, reader: Reader) -> None:
        filter_type, stop = reader.uint(1), reader.hash()
        if self._can_serve_filters(filter_type, stop):
            marks = vector(header for height, header in self._filter_headers(stop).items()
                           if height and height % CFCHECKPT_INTERVAL == 0)
            self._tell(Message("cfcheckpt", b"\0" + stop + marks))
