"""Transactions, headers and blocks. Their hashes are cached, so never change one in place."""
from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .encoding import ZERO_HASH, Reader, hash256, show, sized, uint, vector

NULL_OUTPOINT = ZERO_HASH + b"\xff" * 4
_HEADER = struct.Struct("<I32s32sIII")


@dataclass(frozen=True)
class Input:
    outpoint: bytes
    script: bytes = b""
    sequence: int = 0xFFFFFFFD  # signals that it may be replaced
    witness: Sequence[bytes] = ()

    @staticmethod
    def read(reader: Reader) -> Input:
        return Input(reader.take(36), reader.sized(), reader.uint(4))

    def raw(self) -> bytes:
        return self.outpoint + sized(self.script) + uint(self.sequence, 4)


class Output(NamedTuple):
    sats: int
    script: bytes

    @staticmethod
    def read(reader: Reader) -> Output:
        return Output(reader.uint(8), reader.sized())

    def raw(self) -> bytes:
        return uint(self.sats, 8) + sized(self.script)


@dataclass(frozen=True)
class Tx:
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    version: int = 2
    locktime: int = 0

    @staticmethod
    def read(reader: Reader) -> Tx:
        version = reader.uint(4)
        inputs = reader.vector(Input.read)
        has_witness = not inputs
        if has_witness:
            reader.take(1)
            inputs = reader.vector(Input.read)
        outputs = reader.vector(Output.read)
        if has_witness:
            inputs = [replace(txin, witness=reader.vector(Reader.sized)) for txin in inputs]
        return Tx(inputs, outputs, version, reader.uint(4))

    def raw(self, witness: bool = True) -> bytes:
        body = vector(i.raw() for i in self.inputs) + vector(o.raw() for o in self.outputs)
        if witness and any(txin.witness for txin in self.inputs):
            stacks = b"".join(vector(map(sized, txin.witness)) for txin in self.inputs)
            body = b"\0\1" + body + stacks
        return uint(self.version, 4) + body + uint(self.locktime, 4)

    @cached_property
    def hash(self) -> bytes:
        return hash256(self.raw(witness=False))

    @cached_property
    def witness_hash(self) -> bytes:
        return hash256(self.raw())

    @property
    def txid(self) -> str:
        return show(self.hash)

    def outpoint(self, index: int) -> bytes:
        return self.hash + uint(index, 4)


@dataclass(frozen=True)
class Header:
    version: int
    parent: bytes
    root: bytes
    time: int
    bits: int
    nonce: int

    @staticmethod
    def read(reader: Reader) -> Header:
        return Header(*_HEADER.unpack(reader.take(_HEADER.size)))

    def raw(self) -> bytes:
        return _HEADER.pack(self.version, self.parent, self.root, self.time, self.bits, self.nonce)

    @cached_property
    def hash(self) -> bytes:
        return hash256(self.raw())

    @property
    def id(self) -> str:
        return show(self.hash)

    def meets_target(self, digest: bytes) -> bool:
        target = (self.bits & 0x7FFFFF) << (8 * ((self.bits >> 24) - 3))
        return int.from_bytes(digest, "little") <= target


@dataclass(frozen=True)
class Block:
    header: Header
    txs: Sequence[Tx]

    @staticmethod
    def read(reader: Reader) -> Block:
        return Block(Header.read(reader), reader.vector(Tx.read))

    def raw(self, witness: bool = True) -> bytes:
        return self.header.raw() + vector(tx.raw(witness) for tx in self.txs)

    @property
    def hash(self) -> bytes:
        return self.header.hash

    @property
    def id(self) -> str:
        return self.header.id
