"""The floor: how long a node takes to serve a scan to a client that checks and stores nothing."""
import socket
import time

from common import check
from testpeer import Bloom, Message, Reader, hash256, wire
from testpeer.bloom import MAX_BYTES, UPDATE_ALL
from testpeer.encoding import ZERO_HASH, sized, uint, vector
from testpeer.script import pushes
from testpeer.server import in_background

_BATCH = 1000
_BLOOM_FUNCTIONS = 8
_ANSWERS = {"bloom": "merkleblock", "filters": "cfilter", "blocks": "block"}


class _Link:
    def __init__(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection = connection
        self._incoming = wire.read_messages(connection.makefile("rb", 1 << 20))

    def send(self, *messages):
        for message in messages:
            self._connection.sendall(wire.frame("regtest", message))

    def receive(self, command):
        payload = next((got.payload for got in self._incoming if got.command == command), None)
        check(payload is not None, f"the node hung up before a `{command}`")
        return payload


def _filterload(scripts):
    bloom = Bloom(bytearray(MAX_BYTES), _BLOOM_FUNCTIONS, 0, UPDATE_ALL)
    for script in scripts:
        bloom.add(next(pushes(script)))
    return Message("filterload", sized(bytes(bloom.bits)) + uint(bloom.functions, 4)
                   + uint(bloom.tweak, 4) + uint(bloom.flags, 1))


def _block_hashes(link, node):
    """By height. Each header names its parent, so only the last of a batch is hashed."""
    hashes = [node.at(0).hash]
    while len(hashes) <= node.block_count:
        locator = uint(wire.PROTOCOL_VERSION, 4) + vector(hashes[-1:]) + ZERO_HASH
        link.send(Message("getheaders", locator))
        reader = Reader(link.receive("headers"))
        batch = reader.take(81 * reader.compact_size())
        hashes += [batch[at + 4:at + 36] for at in range(81, len(batch), 81)]
        hashes.append(hash256(batch[-81:-1]))
    return hashes


def _ask_for_all(link, source, hashes):
    for first in range(1, len(hashes), _BATCH):
        batch = hashes[first:first + _BATCH]
        if source == "filters":
            span = b"\0" + uint(first, 4) + batch[-1]
            link.send(Message("getcfheaders", span), Message("getcfilters", span))
        else:
            whole = wire.INV_BLOCK | wire.INV_WITNESS
            kind = uint(wire.INV_FILTERED_BLOCK if source == "bloom" else whole, 4)
            link.send(Message("getdata", vector(kind + digest for digest in batch)))


def floor_seconds(node, source, scripts):
    preamble = [_filterload(scripts)] if source == "bloom" else []
    began = time.monotonic()
    with socket.create_connection(("127.0.0.1", node.port)) as connection:
        link = _Link(connection)
        link.send(wire.version(0, 0))
        link.receive("verack")
        link.send(Message("verack"), *preamble)
        hashes = _block_hashes(link, node)
        in_background(lambda: _ask_for_all(link, source, hashes))
        for _ in range(node.block_count):
            link.receive(_ANSWERS[source])
        return time.monotonic() - began
