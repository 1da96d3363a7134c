"""Spellings that hide a word from a filter, and that no rule can undo with certainty."""

import random
import re
from collections.abc import Callable

_WORD = re.compile(r"(?<![@#/.\w])[^\W\d_]{3,}(?!\w)")
_DIGITS = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5", "t": "7"}
_MOST_WORDS = 2


def disguised(text: str, generator: random.Random) -> str:
    """Misspell one or two words. Long words are likelier, since they carry the meaning."""
    for _ in range(generator.randint(1, _MOST_WORDS)):
        if words := list(_WORD.finditer(text)):
            (word,) = generator.choices(words, [len(word[0]) ** 2 for word in words])
            spelt = generator.choice(_SPELLINGS)(word[0], generator)
            # Joined to the word before, at times.
            joined = generator.random() < 0.1
            before = text[: word.start()].rstrip() if joined else text[: word.start()]
            text = before + spelt + text[word.end() :]
    return text


def _digits(word: str, generator: random.Random) -> str:
    places = [place for place, letter in enumerate(word.lower()) if letter in _DIGITS]
    chosen = generator.sample(places, min(len(places), generator.choice((1, 1, 2, 3))))
    return "".join(_DIGITS[c.lower()] if i in chosen else c for i, c in enumerate(word))


def _digit_at_the_end(word: str, generator: random.Random) -> str:
    return word[:-1] + _DIGITS.get(word[-1].lower(), word[-1])


def _gap(word: str, generator: random.Random) -> str:
    place = generator.randrange(1, len(word))
    return word[:place] + generator.choice("  .-") + word[place:]


def _spaced(word: str, generator: random.Random) -> str:
    return " ".join(word) if len(word) == 3 else _gap(word, generator)


def _masked(word: str, generator: random.Random) -> str:
    place = generator.randrange(1, len(word) - 1)
    return word[:place] + generator.choice(("*", "")) + word[place + 1 :]


def _swapped(word: str, generator: random.Random) -> str:
    place = generator.randrange(1, len(word) - 1)
    return word[:place] + word[place + 1] + word[place] + word[place + 2 :]


def _stretched(word: str, generator: random.Random) -> str:
    return word + word[-1] * generator.randint(1, 3)


def _padded(word: str, generator: random.Random) -> str:
    before, after = (
        "".join(generator.choices("hjkqwxyz", k=generator.randint(n, 2))) for n in (0, 1)
    )
    return before + word + after


_SPELLINGS: tuple[Callable[[str, random.Random], str], ...] = (
    _digits, _digit_at_the_end, _gap, _spaced, _masked, _swapped, _stretched, _padded,
)  # fmt: skip
