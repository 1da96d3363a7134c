"""Reworded copies of training texts."""

import math
import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from onlstm_capsule.addresses import HANDLES_AND_LINKS
from onlstm_capsule.configuration.schema import CopyKind
from onlstm_capsule.corpora.augmentation.added_context import AddedContext
from onlstm_capsule.corpora.augmentation.disguises import disguised
from onlstm_capsule.corpora.augmentation.quoting import negated, quoted
from onlstm_capsule.corpora.augmentation.slurs import SlurPairs
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError

Rule = Callable[[Example, random.Random], Example]

_FEWEST_WORDS = 3
# The first list takes "gli" and the second "i", so a swap within one keeps the grammar.
_GROUPS = (
    ("immigrati", "islamici", "stranieri", "africani", "arabi", "ebrei", "albanesi", "slavi"),
    ("migranti", "musulmani", "profughi", "rifugiati", "rom", "nomadi", "marocchini", "cinesi"),
)
# Plural articles and adjectives end in i. This leaves out hashtags, and the singular "campo rom".
_GROUP_WORD = re.compile(rf"(?<=i )(?:{'|'.join(map('|'.join, _GROUPS))})\b", re.IGNORECASE)


def plain(text: str, generator: random.Random) -> str:
    """Put a text in lower case, drop its handles, links and closing hashtags, and its #s."""
    words = HANDLES_AND_LINKS.sub(" ", text).lower().split()
    while words and words[-1].startswith("#"):
        words.pop()
    return re.sub(r"#(?=\w)", "", " ".join(words)) if len(words) >= _FEWEST_WORDS else text


def swapped(text: str, generator: random.Random) -> str:
    """Put another group, of origin or religion, in the place of each that a text names."""
    others: dict[str, str] = {}
    for words in _GROUPS:
        ring = generator.sample(words, len(words))
        others |= dict(zip(ring, [*ring[1:], ring[0]], strict=True))

    def swap(match: re.Match[str]) -> str:
        word = match[0]
        other = others.get(word.lower(), word)
        return other.upper() if word.isupper() else other.title() if word.istitle() else other

    return _GROUP_WORD.sub(swap, text)


_RULES: dict[CopyKind, Rule] = {
    "plain": lambda example, generator: replace(example, text=plain(example.text, generator)),
    "swapped": lambda example, generator: replace(example, text=swapped(example.text, generator)),
    "disguised": lambda example, generator: replace(
        example, text=disguised(example.text, generator)
    ),
    "quoted": quoted,
    "negated": negated,
}


def with_copies(
    training: Sequence[Example],
    shares: Mapping[Any, float] | None,
    seed: int,
    context: AddedContext | None = None,
) -> list[Example]:
    """Add the copies to `training`. Call it after the split, so no validation text is used."""
    examples = list(training)
    for kind, share in sorted((shares or {}).items()):
        generator = random.Random(seed)
        if kind == "slurs":
            assert context is not None
            pair = SlurPairs(context.task)
            changed = [copies for row in training if (copies := pair(row, generator))]
        else:
            rule: Rule = _RULES.get(kind) or getattr(context, kind)
            changed = [[copy] for row in training if (copy := rule(row, generator)) != row]
        if not changed:
            raise InputError(f"data.copies: no training text has a {kind} copy that differs.")
        examples += chain(*generator.sample(changed, math.ceil(share * len(changed))))
    return examples
