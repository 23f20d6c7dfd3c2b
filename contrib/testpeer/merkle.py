"""Merkle roots and BIP37's partial merkle trees."""
from collections.abc import Collection, Sequence

from .encoding import hash256, sized, uint, vector
from .tx import Header


def _rows(leaves: Sequence[bytes]) -> list[Sequence[bytes]]:
    rows = [leaves]
    while len(rows[-1]) > 1:
        padded = [*rows[-1], rows[-1][-1]]
        rows.append([hash256(left + right) for left, right in zip(padded[::2], padded[1::2])])
    return rows


def merkle_root(leaves: Sequence[bytes]) -> bytes:
    return _rows(leaves)[-1][0]


def merkle_proof(header: Header, leaves: Sequence[bytes], marked: Collection[int]) -> bytes:
    """The payload of a `merkleblock` that proves the leaves at the `marked` positions."""
    rows = _rows(leaves)
    on_path = {(level, leaf >> level) for leaf in marked for level in range(len(rows))}
    hashes = []
    flags = visited = 0
    stack = [(len(rows) - 1, 0)]
    while stack:
        level, position = node = stack.pop()
        flags |= (node in on_path) << visited
        visited += 1
        if level and node in on_path:
            children = (2 * position + 1, 2 * position)
            stack += [(level - 1, child) for child in children if child < len(rows[level - 1])]
        else:
            hashes.append(rows[level][position])
    flag_bytes = uint(flags, (visited + 7) // 8)
    return header.raw() + uint(len(leaves), 4) + vector(hashes) + sized(flag_bytes)
