"""BIP158's Golomb-coded sets."""
import struct
from collections.abc import Set

from .encoding import compact_size

_P, _M = 19, 784_931
_MASK = (1 << 64) - 1


def _sip_rounds(count: int, a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    for _ in range(count):
        a, c = (a + b) & _MASK, (c + d) & _MASK
        b, d = ((b << 13 | b >> 51) & _MASK) ^ a, ((d << 16 | d >> 48) & _MASK) ^ c
        a, c = ((a << 32 | a >> 32) + d) & _MASK, (c + b) & _MASK
        b, d = ((b << 17 | b >> 47) & _MASK) ^ c, ((d << 21 | d >> 43) & _MASK) ^ a
        c = (c << 32 | c >> 32) & _MASK
    return a, b, c, d


def siphash(key: bytes, data: bytes) -> int:
    k0, k1 = int.from_bytes(key[:8], "little"), int.from_bytes(key[8:], "little")
    a, b = k0 ^ 0x736F6D6570736575, k1 ^ 0x646F72616E646F6D
    c, d = k0 ^ 0x6C7967656E657261, k1 ^ 0x7465646279746573
    padded = data + bytes(7 - len(data) % 8) + bytes([len(data) % 256])
    for (word,) in struct.iter_unpack("<Q", padded):
        a, b, c, d = _sip_rounds(2, a, b, c, d ^ word)
        a ^= word
    a, b, c, d = _sip_rounds(4, a, b, c ^ 0xFF, d)
    return a ^ b ^ c ^ d


def compact_filter(block_hash: bytes, scripts: Set[bytes]) -> bytes:
    span = len(scripts) * _M
    values = sorted((siphash(block_hash[:16], script) * span) >> 64 for script in scripts)
    deltas = (divmod(value - before, 1 << _P) for before, value in zip([0, *values], values))
    bits = "".join(f"{'1' * quotient}0{remainder:0{_P}b}" for quotient, remainder in deltas)
    bits += "0" * (-len(bits) % 8)
    return compact_size(len(scripts)) + int(bits or "0", 2).to_bytes(len(bits) // 8, "big")
