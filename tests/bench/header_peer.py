"""A peer that is light enough to serve a million headers. Each block's reward goes to SHOP."""
import time

from common import CHAINS
from harness import SHOP
from testpeer import Header, Input, Message, Output, Reader, Regtest, Service, Tx, hash256, wire
from testpeer.encoding import uint, vector
from testpeer.merkle import merkle_proof
from testpeer.miner import REGTEST_BITS, REGTEST_GENESIS
from testpeer.script import push_number
from testpeer.server import PlainServer
from testpeer.session import MAX_HEADERS
from testpeer.tx import NULL_OUTPOINT

_SIZE = 80
_TOP_BYTE_OF_TARGET = 0x7F


def coinbase(height):
    return Tx([Input(NULL_OUTPOINT, push_number(height) + b"\0")], [Output(1, SHOP.script)])


def _mine(height):
    raw, parent = bytearray(REGTEST_GENESIS.raw()), REGTEST_GENESIS.hash
    start = int(time.time()) - height
    for number in range(1, height + 1):
        stem = b"".join([uint(0x20000000, 4), parent, coinbase(number).hash,
                         uint(start + number, 4), uint(REGTEST_BITS, 4)])
        nonce = 0
        while (parent := hash256(header := stem + uint(nonce, 4)))[-1] >= _TOP_BYTE_OF_TARGET:
            nonce += 1
        raw += header
    return raw


def _load(height):
    path = CHAINS / f"headers-{height}"
    if not path.exists():
        CHAINS.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_bytes(_mine(height))
        draft.rename(path)
    raw = path.read_bytes()
    return [raw[at:at + _SIZE] for at in range(0, len(raw), _SIZE)]


class HeaderPeer(PlainServer):
    """It answers for filtered blocks as if every filter held SHOP."""

    def __init__(self, height):
        self.chain = Regtest()  # names the genesis block
        self._headers = _load(height)
        self.height, self.tip = height, hash256(self._headers[-1])
        self._heights = {header[4:36]: parent for parent, header in enumerate(self._headers[1:])}
        self._heights[self.tip] = height
        super().__init__()

    def serve(self, link):
        with link.makefile("rb") as stream:
            for request in wire.read_messages(stream):
                link.sendall(b"".join(wire.frame("regtest", m) for m in self._answers(*request)))

    def _answers(self, command, payload):
        if command == "version":
            yield wire.version(Service.NETWORK | Service.BLOOM | Service.WITNESS, self.height)
            yield Message("verack")
        elif command == "ping":
            yield Message("pong", payload)
        elif command == "getheaders":
            yield Message("headers", vector(raw + b"\0" for raw in self._run(Reader(payload[4:]))))
        elif command == "getdata":
            for _, digest in wire.parse_inventory(payload):
                height = self._heights[digest]
                header, reward = Header.read(Reader(self._headers[height])), coinbase(height)
                yield Message("merkleblock", merkle_proof(header, [reward.hash], [0]))
                yield Message("tx", reward.raw())

    def _run(self, reader):
        locator, last = reader.vector(Reader.hash), self._heights.get(reader.hash(), self.height)
        first = self._heights[locator[0]] + 1 if locator else last
        return self._headers[first:min(first + MAX_HEADERS, last + 1)]
