"""BIP37's bloom filter, as the serving side applies it."""
from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from .encoding import Reader
from .script import pushes
from .tx import Tx

MAX_BYTES, MAX_FUNCTIONS, MAX_ELEMENT_BYTES = 36_000, 50, 520
UPDATE_ALL, UPDATE_BARE_KEYS = 1, 2
_SEED_STEP = 0xFBA4C795
_MASK = 0xFFFFFFFF


def _rotate(word: int, bits: int) -> int:
    return ((word << bits) | (word >> (32 - bits))) & _MASK


def _mix(word: int) -> int:
    return (_rotate((word * 0xCC9E2D51) & _MASK, 15) * 0x1B873593) & _MASK


def murmur3(seed: int, data: bytes) -> int:
    state = seed & _MASK
    words = len(data) // 4
    for word in struct.unpack_from(f"<{words}I", data):
        state = (_rotate(state ^ _mix(word), 13) * 5 + 0xE6546B64) & _MASK
    state ^= _mix(int.from_bytes(data[4 * words:], "little")) ^ len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        state = ((state ^ (state >> shift)) * factor) & _MASK
    return state ^ (state >> 16)


def _pays_bare_keys(script: bytes) -> bool:
    return script[-1] == 0xAE or (script[-1] == 0xAC and script[0] == len(script) - 2)


@dataclass
class Bloom:
    bits: bytearray
    functions: int
    tweak: int
    flags: int

    @staticmethod
    def parse(filterload: bytes) -> Bloom:
        reader = Reader(filterload)
        return Bloom(bytearray(reader.sized()), reader.uint(4), reader.uint(4), reader.uint(1))

    def _positions(self, data: bytes) -> Iterator[tuple[int, int]]:
        for function in range(self.functions if self.bits else 0):
            bit = murmur3(function * _SEED_STEP + self.tweak, data) % (8 * len(self.bits))
            yield bit // 8, 1 << (bit % 8)

    def add(self, data: bytes) -> None:
        for byte, mask in self._positions(data):
            self.bits[byte] |= mask

    def __contains__(self, data: bytes) -> bool:
        return all(self.bits[byte] & mask for byte, mask in self._positions(data))

    def _holds_a_push(self, script: bytes) -> bool:
        return any(data in self for data in pushes(script))

    def match(self, tx: Tx) -> bool:
        """Tests a transaction, and learns the outpoints of its matching outputs."""
        found = tx.hash in self
        update = self.flags & 3
        for index, (_, script) in enumerate(tx.outputs):
            if self._holds_a_push(script):
                found = True
                if update == UPDATE_ALL or (update == UPDATE_BARE_KEYS and _pays_bare_keys(script)):
                    self.add(tx.outpoint(index))
        return found or any(i.outpoint in self or self._holds_a_push(i.script) for i in tx.inputs)
