"""Framing, and the messages that have no module of their own."""
import enum
import ipaddress
import os
import time
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from .encoding import Reader, hash256, sized, uint, vector
from .tx import Header

PROTOCOL_VERSION = 70016
MAGIC = {
    "main": bytes.fromhex("f9beb4d9"),
    "testnet3": bytes.fromhex("0b110907"),
    "testnet4": bytes.fromhex("1c163f28"),
    "signet": bytes.fromhex("0a03cf40"),
    "regtest": bytes.fromhex("fabfb5da"),
}
INV_TX, INV_BLOCK, INV_FILTERED_BLOCK, INV_WTX, INV_WITNESS = 1, 2, 3, 5, 1 << 30


class Service(enum.IntFlag):
    NETWORK = 1
    BLOOM = 4
    WITNESS = 8
    FILTERS = 0x40
    LIMITED = 0x400
    ALL = NETWORK | BLOOM | WITNESS | FILTERS | LIMITED


class Message(NamedTuple):
    command: str
    payload: bytes = b""


def frame(network: str, message: Message) -> bytes:
    command, payload = message
    return b"".join([MAGIC[network], command.encode().ljust(12, b"\0"), uint(len(payload), 4),
                     hash256(payload)[:4], payload])


def read_messages(stream: BinaryIO) -> Iterator[Message]:
    """Each whole message, until the stream ends."""
    while len(head := stream.read(24)) == 24:
        size = int.from_bytes(head[16:20], "little")
        payload = stream.read(size)
        if len(payload) == size:
            yield Message(head[4:16].rstrip(b"\0").decode("latin-1"), payload)


def version(services: int, height: int) -> Message:
    return Message("version", b"".join([
        uint(PROTOCOL_VERSION, 4), uint(services, 8), uint(int(time.time()), 8), bytes(2 * 26),
        os.urandom(8), sized(b"/testpeer/"), uint(height, 4), b"\1"]))


def wants_relay(version_payload: bytes) -> bool:
    reader = Reader(version_payload[80:])
    reader.sized()
    reader.take(4)
    return not reader.left or reader.uint(1) != 0


def inventory(command: str, entries: Iterable[tuple[int, bytes]]) -> Message:
    """An `inv`, `getdata` or `notfound`."""
    return Message(command, vector(uint(kind, 4) + digest for kind, digest in entries))


def parse_inventory(payload: bytes) -> list[tuple[int, bytes]]:
    return Reader(payload).vector(lambda reader: (reader.uint(4), reader.hash()))


def headers(run: Iterable[Header]) -> Message:
    return Message("headers", vector(header.raw() + b"\0" for header in run))


def addresses(endpoints: Iterable[tuple[str, int]], services: int, v2: bool = False) -> Message:
    """An `addr` or `addrv2` of IPv4 endpoints."""
    if v2:
        prefix = b"\xfd" + uint(services, 2) if services >= 0xFD else uint(services, 1)
        prefix += b"\1\4"
    else:
        prefix = uint(services, 8) + bytes(10) + b"\xff\xff"
    stamp = uint(int(time.time()), 4)
    return Message("addrv2" if v2 else "addr", vector(
        stamp + prefix + ipaddress.IPv4Address(host).packed + port.to_bytes(2, "big")
        for host, port in endpoints))
