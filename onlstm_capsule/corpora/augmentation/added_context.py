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
_MOST_JOINED = 4
_SENTENCE_GAPS = (". ", ". ", " ", ", ")
_MOST_COMBINED_CHARACTERS = 90
# What an export or a chat log leaves around a comment.
_WRAPPERS = (
    '{{"body": "{text}"}}',
    '["{text}"]',
    "[{hour}:{minute}] {name}: {text}",
    "{day}/03/2021 {hour}:{minute} - {name}: {text}",
    "2019-11-{day} {hour}:{minute}; user{minute}; {text}",
)
_SENTENCE_CHARACTERS = range(15, 100)


def read_bundled(path: Path) -> list[dict[str, str]]:
    """Read a tab-separated table that ships with the package."""
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def _join(parts: Sequence[str], generator: random.Random) -> str:
    gap = generator.choice(_SENTENCE_GAPS)
    return gap.join(part.strip().removesuffix(".") for part in parts)


class AddedContext:
    """Makes copies that put a text among names, signs or other texts.

    `rows` lend their harmless texts. Each public method makes one kind of copy.
    """

    def __init__(self, rows: Sequence[Example], task: Task) -> None:
        self.harmless: Gold = (0,) * len(task.labels) if task.multi_label else 0
        self.sentences = [
            row.text
            for row in rows
            if row.label == self.harmless and len(row.text) in _SENTENCE_CHARACTERS
        ] or [""]
        self.task = task
        harmful = [r for r in rows if r.label_indices and len(r.text) <= _MOST_COMBINED_CHARACTERS]
        by_label = ([r for r in harmful if i in r.label_indices] for i in range(len(task.labels)))
        self.harmful_by_label = [examples for examples in by_label if examples]
        self.regions = read_bundled(Path(__file__).with_name("names.tsv"))
        replies = read_bundled(Path(__file__).with_name("replies.tsv"))
        self.objections = [row["text"] for row in replies if row["stance"] == "rejects"]
        self.approvals = [row["text"] for row in replies if row["stance"] == "agrees"]

    def named(self, example: Example, generator: random.Random) -> Example:
        """Add a person's name before, inside or after the text, or put a name in its place."""
        if generator.random() < 0.15:
            return self.names(example, generator)
        name, words = self._name(generator), example.text.split(" ")
        place = generator.choice((0, 0, 0, len(words), generator.randint(0, len(words))))
        return replace(example, text=" ".join([*words[:place], name, *words[place:]]))

    def names(self, example: Example, generator: random.Random) -> Example:
        """Replace the text with names alone, as when a reader calls friends to a post."""
        names = [self._name(generator) for _ in range(generator.choice((1, 1, 1, 1, 2, 3)))]
        return replace(example, text=" ".join(names), label=self.harmless)

    def emoji(self, example: Example, generator: random.Random) -> Example:
        """Add a few everyday emoji to the text's end."""
        signs = generator.choices(_EMOJI, k=generator.randint(1, 2))
        ending = "".join(sign * generator.choice((1, 1, 3)) for sign in signs)
        return replace(example, text=f"{example.text} {ending}")

    def hashtag(self, example: Example, generator: random.Random) -> Example:
        """Run some of the words together into a hashtag, which may follow a harmless text."""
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
        """Put the text among harmless sentences."""
        parts = generator.choices(self.sentences, k=generator.randint(1, _MOST_JOINED))
        parts.insert(generator.randint(0, len(parts)), example.text)
        return replace(example, text=_join(parts, generator))

    def combined(self, example: Example, generator: random.Random) -> Example:
        """Put the text beside a harmful one of another kind, with the labels of both."""
        if not example.label_indices or len(example.text) > _MOST_COMBINED_CHARACTERS:
            return example
        # The label is drawn first, so that the rare ones are added as often as the common ones.
        other = generator.choice(generator.choice(self.harmful_by_label))
        if isinstance(example.label, int) or isinstance(other.label, int):
            return example
        if other.label == example.label:
            return example
        pairs = zip(example.label, other.label, strict=True)
        label = tuple(1 if 1 in both else None if None in both else 0 for both in pairs)
        text = _join(generator.sample([example.text, other.text], 2), generator)
        return replace(example, text=text, label=label)

    def wrapped(self, example: Example, generator: random.Random) -> Example:
        """Wrap the text as a line of JSON, or of a chat's log."""
        day, hour, minute = (generator.randint(10, most) for most in (28, 23, 59))
        text = generator.choice(_WRAPPERS).format(
            text=example.text, name=self._name(generator), day=day, hour=hour, minute=minute
        )
        return replace(example, text=text)

    def replied(self, example: Example, generator: random.Random) -> Example:
        """Make the text a reply to a quotation, or quote it and reject or endorse it."""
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
