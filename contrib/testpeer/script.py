"""Scripts and their addresses."""
from collections.abc import Iterator

from .encoding import Reader, hash256, uint

OP_TRUE = b"\x51"
OP_RETURN = b"\x6a"
OP_DROP = b"\x75"
_PUSHDATA1, _PUSHDATA4 = 0x4C, 0x4E

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_BECH32_GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
_BECH32M_CONSTANT = 0x2BC830A3


def push(data: bytes) -> bytes:
    if len(data) < _PUSHDATA1:
        return uint(len(data), 1) + data
    if len(data) <= 0xFF:
        return b"\x4c" + uint(len(data), 1) + data
    return b"\x4d" + uint(len(data), 2) + data


def push_number(number: int) -> bytes:
    """The shortest push of a positive number."""
    if number <= 16:
        return uint(0x50 + number, 1)
    return push(uint(number, number.bit_length() // 8 + 1))


def op_return(data: bytes) -> bytes:
    return OP_RETURN + push(data)


def pushes(script: bytes) -> Iterator[bytes]:
    """The non-empty data elements, as far as the script parses."""
    reader = Reader(script)
    try:
        while reader.left:
            opcode = reader.uint(1)
            if opcode > _PUSHDATA4:
                continue
            size = opcode if opcode < _PUSHDATA1 else reader.uint(1 << (opcode - _PUSHDATA1))
            if size:
                yield reader.take(size)
    except EOFError:
        return


def base58check(payload: bytes) -> str:
    data = payload + hash256(payload)[:4]
    number = int.from_bytes(data, "big")
    digits = []
    while number:
        number, digit = divmod(number, 58)
        digits.append(_BASE58[digit])
    zeros = len(data) - len(data.lstrip(b"\0"))
    return _BASE58[0] * zeros + "".join(reversed(digits))


def _polymod(values: list[int]) -> int:
    state = 1
    for value in values:
        overflow = state >> 25
        state = ((state & 0x1FFFFFF) << 5) ^ value
        for bit, term in enumerate(_BECH32_GENERATOR):
            if (overflow >> bit) & 1:
                state ^= term
    return state


def _five_bit_words(number: int, count: int) -> list[int]:
    return [(number >> shift) & 31 for shift in range(5 * count - 5, -1, -5)]


def _segwit_address(prefix: str, version: int, program: bytes) -> str:
    padding = -8 * len(program) % 5
    count = (8 * len(program) + padding) // 5
    words = [version, *_five_bit_words(int.from_bytes(program, "big") << padding, count)]
    expanded = [ord(c) >> 5 for c in prefix] + [0] + [ord(c) & 31 for c in prefix]
    checksum = _polymod(expanded + words + [0] * 6) ^ (_BECH32M_CONSTANT if version else 1)
    return prefix + "1" + "".join(_BECH32[word] for word in words + _five_bit_words(checksum, 6))


def address(script: bytes, network: str = "regtest") -> str:
    """Raises ValueError for a script that has no address."""
    main = network == "main"
    if script == b"\x76\xa9\x14" + script[3:23] + b"\x88\xac":
        return base58check((b"\x00" if main else b"\x6f") + script[3:23])
    if script == b"\xa9\x14" + script[2:22] + b"\x87":
        return base58check((b"\x05" if main else b"\xc4") + script[2:22])
    version = {(b"\x00\x14", 22): 0, (b"\x00\x20", 34): 0, (b"\x51\x20", 34): 1}.get(
        (script[:2], len(script)))
    if version is None:
        raise ValueError(f"script {script.hex()} has no address")
    prefix = {"main": "bc", "regtest": "bcrt"}.get(network, "tb")
    return _segwit_address(prefix, version, script[2:])
