"""Copies of a comment among what surrounds real ones: names, emoji, other sentences and quotes.

Each is made of harmful and harmless texts alike, so that no surrounding tells the class.
"""

import csv
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.addresses import HANDLES_AND_LINKS
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.labels.tasks import Gold, Task

_EMOJI = "😂🤣😊😍😘🥰😉😅🙂😢😭😡🤬😱🤔🙄🤦🤮🤢👍👎👏🙏💪🔥❤💔🌹🎉⚽💥"
_QUOTATIONS = ("> {}\n\n{}", "<blockquote>{}</blockquote>{}", "[quote]{}[/quote]\n{}")
_MOST_HASHTAG_WORDS = 5
_MOST_JOINED = 7
_SENTENCE_CHARACTERS = range(15, 160)


def read_bundled(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


class Surroundings:
    """`rows` lend their harmless texts. Each public method makes one kind of copy."""

    def __init__(self, rows: Sequence[Example], task: Task) -> None:
        self.harmless: Gold = (0,) * len(task.labels) if task.multi_label else 0
        self.sentences = [
            row.text
            for row in rows
            if row.label == self.harmless and len(row.text) in _SENTENCE_CHARACTERS
        ] or [""]
        self.regions = read_bundled(Path(__file__).with_name("names.tsv"))
        replies = read_bundled(Path(__file__).with_name("replies.tsv"))
        self.objections = [row["text"] for row in replies if row["stance"] == "rejects"]
        self.approvals = [row["text"] for row in replies if row["stance"] == "agrees"]

    def named(self, example: Example, generator: random.Random) -> Example:
        """With a person's name before it, inside it or after it, or a name in its place."""
        if generator.random() < 0.15:
            return self.names(example, generator)
        name, words = self._name(generator), example.text.split(" ")
        place = generator.choice((0, 0, 0, len(words), generator.randint(0, len(words))))
        return replace(example, text=" ".join([*words[:place], name, *words[place:]]))

    def names(self, example: Example, generator: random.Random) -> Example:
        """Only names, as when a reader calls friends to a post."""
        names = [self._name(generator) for _ in range(generator.choice((1, 1, 1, 1, 2, 3)))]
        return replace(example, text=" ".join(names), label=self.harmless)

    def emoji(self, example: Example, generator: random.Random) -> Example:
        signs = generator.choices(_EMOJI, k=generator.randint(1, 2))
        ending = "".join(sign * generator.choice((1, 1, 3)) for sign in signs)
        return replace(example, text=f"{example.text} {ending}")

    def hashtag(self, example: Example, generator: random.Random) -> Example:
        """With some of its words run together. A short text may follow a harmless one."""
        words = re.findall(r"\w+", HANDLES_AND_LINKS.sub(" ", example.text).lower())
        if len(words) < 2 or max(example.text) > "\u2600":
            return example
        if len(words) <= _MOST_HASHTAG_WORDS:
            before = generator.choice(("", generator.choice(self.sentences)))
            return replace(example, text=f"{before} #{''.join(words)}".lstrip())
        length = generator.randint(2, _MOST_HASHTAG_WORDS - 1)
        start = generator.randint(0, len(words) - length)
        words[start : start + length] = [f"#{''.join(words[start : start + length])}"]
        return replace(example, text=" ".join(words))

    def joined(self, example: Example, generator: random.Random) -> Example:
        """Among harmless sentences."""
        parts = generator.choices(self.sentences, k=generator.randint(1, _MOST_JOINED))
        parts.insert(generator.randint(0, len(parts)), example.text)
        return replace(example, text=" ".join(p + "." * p[-1:].isalnum() for p in parts))

    def replied(self, example: Example, generator: random.Random) -> Example:
        """As the reply to a quoted comment, or quoted: rejected, agreed with, or on its own."""
        text = " ".join(example.text.split())
        quoted, reply, label = generator.choices(
            [
                (generator.choice(self.sentences), text, example.label),
                (text, generator.choice(self.objections), self.harmless),
                (text, generator.choice(self.approvals), example.label),
                (text, "", example.label),
            ],
            weights=(3, 4, 2, 1),
        )[0]
        return replace(
            example, text=generator.choice(_QUOTATIONS).format(quoted, reply), label=label
        )

    def _name(self, generator: random.Random) -> str:
        region = generator.choice(self.regions)
        given, family = (generator.choice(region[part].split()) for part in ("given", "family"))
        forms = (f"{given} {family}", f"{family} {given}", given, family)
        return generator.choices(forms, weights=(6, 1, 2, 1))[0].replace("_", " ")
