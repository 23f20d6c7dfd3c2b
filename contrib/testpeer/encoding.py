"""Hashes and the primitives of Bitcoin's serialisation."""
import hashlib
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
ZERO_HASH = bytes(32)


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def hash256(data: bytes) -> bytes:
    return sha256(sha256(data))


def hash160(data: bytes) -> bytes:
    return hashlib.new("ripemd160", sha256(data)).digest()


def show(digest: bytes) -> str:
    """A hash in display order."""
    return digest[::-1].hex()


def unshow(text: str) -> bytes:
    return bytes.fromhex(text)[::-1]


def uint(value: int, size: int) -> bytes:
    return value.to_bytes(size, "little")


def compact_size(value: int) -> bytes:
    if value < 0xFD:
        return uint(value, 1)
    if value <= 0xFFFF:
        return b"\xfd" + uint(value, 2)
    if value <= 0xFFFFFFFF:
        return b"\xfe" + uint(value, 4)
    return b"\xff" + uint(value, 8)


def sized(data: bytes) -> bytes:
    return compact_size(len(data)) + data


def vector(entries: Iterable[bytes]) -> bytes:
    listed = list(entries)
    return compact_size(len(listed)) + b"".join(listed)


class Reader:
    """A cursor over bytes. Reading past the end raises EOFError."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = 0

    @property
    def left(self) -> int:
        return len(self._data) - self._offset

    def take(self, size: int) -> bytes:
        if size > self.left:
            raise EOFError(f"{size} bytes wanted, {self.left} left")
        self._offset += size
        return self._data[self._offset - size:self._offset]

    def uint(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def hash(self) -> bytes:
        return self.take(32)

    def compact_size(self) -> int:
        first = self.uint(1)
        return first if first < 0xFD else self.uint(2 << (first - 0xFD))

    def sized(self) -> bytes:
        return self.take(self.compact_size())

    def vector(self, read: Callable[["Reader"], T]) -> list[T]:
        return [read(self) for _ in range(self.compact_size())]
