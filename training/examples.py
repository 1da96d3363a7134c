"""Labelled texts, as training sees them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from onlstm_capsule.tables.rows import Row, gold_class
from onlstm_capsule.tasks import Task
from onlstm_capsule.training.tokenizer import HANDLE_PATTERN, LINK_PATTERN

_HANDLES_AND_LINKS = re.compile(rf"{LINK_PATTERN}|{HANDLE_PATTERN}|\bURL\b")


@dataclass(frozen=True)
class Example:
    """Examples of one `group` are repeats of each other."""

    id: str
    text: str
    label: int
    group: str


@dataclass(frozen=True)
class Corpus:
    task: Task
    training: list[Example]
    tests: dict[str, list[Example]]


def repeat_group(text: str) -> str:
    """What is left of a text without its handles, links, punctuation and letter case."""
    return " ".join(re.findall(r"\w+", _HANDLES_AND_LINKS.sub(" ", text).casefold())) or text


def to_examples(rows: Iterable[Row], task: Task, id_prefix: str = "") -> list[Example]:
    return [
        Example(f"{id_prefix}{row.id}", row.text, gold_class(row, task), repeat_group(row.text))
        for row in rows
    ]
