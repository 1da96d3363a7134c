"""A table of single characters and their replacements, in the form that `tokenizers` reads fast.

A `Replace` step scans the whole text, so a thousand of them would cost more than the model.
`Precompiled` looks each character up in SentencePiece's double-array trie, which is built here.
"""

import struct
from collections.abc import Mapping
from itertools import count
from typing import Any

from tokenizers import normalizers

_END = 0
_BLOCK = 256
_IS_VALUE, _HAS_VALUE, _OFFSET_SHIFT = 1 << 31, 1 << 8, 10


def character_map(replacements: Mapping[str, str]) -> normalizers.Precompiled:
    """Compile replacements of single characters into SentencePiece's fast table."""
    trie: dict[int, Any] = {}
    strings = bytearray()
    for character, replacement in sorted(replacements.items()):
        node = trie
        for byte in character.encode():
            node = node.setdefault(byte, {})
        node[_END] = len(strings)
        strings += replacement.encode() + b"\0"
    units = _double_array(trie)
    return normalizers.Precompiled(
        struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + strings
    )


def _double_array(trie: dict[int, Any]) -> list[int]:
    """A node's child for a byte lies at `base ^ byte`, and no two nodes share a base."""
    units, bases, waiting = {0: 0}, set(), [(0, trie)]
    while waiting:
        position, node = waiting.pop()
        first = max(len(units) - _BLOCK, 1)
        base = next(
            b for b in count(first) if b not in bases and not any(b ^ c in units for c in node)
        )
        bases.add(base)
        units[position] |= (position ^ base) << _OFFSET_SHIFT | _HAS_VALUE * (_END in node)
        for byte, child in node.items():
            units[base ^ byte] = _IS_VALUE | child if byte == _END else byte
            if byte != _END:
                waiting.append((base ^ byte, child))
    # A look-up may land anywhere in the last block, and must match no byte there.
    return [units.get(i, _IS_VALUE) for i in range((max(units) // _BLOCK + 1) * _BLOCK)]
