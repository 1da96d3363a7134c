"""Validation sets that differ from the training rows, as a test set from another time does."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from onlstm_capsule.addresses import HANDLE_PATTERN, LINK_PATTERN
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.errors import InputError

# Begins the name of a scored set that was taken from the training data.
HELD_OUT = "held-out-"
# HaSpeeDe 2 numbers the tweets of its second collection from here.
FIRST_LATER_ID = 6929
_LONGER_SHARE = 0.2
_NEWS = re.compile(r'\bvia @user|: ?["“«].*URL|URL.*\bdi @user', re.IGNORECASE)
_TOPICS = {
    "haspeede2": r"rom|sinti|zingar\w*|nomad[ei]",
    "ami": "brutt[ae]|grass[ae]|ciccion[ae]|obesa|balena|cess[ao]|cozza|racchia|culona|culo|tette",
}


def set_rules(corpus: Corpus, corpus_name: str) -> dict[str, Callable[[Example], object]]:
    """Give, for each set's name, the test of whether a row is in it."""
    long = np.quantile([len(example.text) for example in corpus.training], 1 - _LONGER_SHARE)
    topic = re.compile(rf"\b({_TOPICS[corpus_name]})\b", re.IGNORECASE)
    return {
        "later": lambda example: example.id.isdecimal() and int(example.id) >= FIRST_LATER_ID,
        "longer": lambda example: len(example.text) > long,
        "news": lambda example: _NEWS.search(_without_addresses(example.text)),
        "topic": lambda example: topic.search(example.text),
    }


def hold_out(
    corpus: Corpus, corpus_name: str, names: Sequence[str], facebook: Sequence[Example]
) -> Corpus:
    """Move each named set from the training rows to the scored ones. Sets may overlap."""
    rules, sets = set_rules(corpus, corpus_name), {}
    for name in names:
        rows = list(facebook if name == "facebook" else filter(rules[name], corpus.training))
        if not rows:
            raise InputError(f"data.hold_out: no row of this corpus is in the set {name}.")
        sets[HELD_OUT + name] = rows
    # A repeat left in training would give its answer away.
    taken = {example.group for rows in sets.values() for example in rows}
    training = [example for example in corpus.training if example.group not in taken]
    mixture = {
        name: [
            row
            for row in rows
            if row.group not in taken and not ("topic" in names and rules["topic"](row))
        ]
        for name, rows in corpus.mixture.items()
    }
    return replace(corpus, training=training, tests=sets | corpus.tests, mixture=mixture)


def _without_addresses(text: str) -> str:
    """The organisers' files have real handles and links, and some copies have placeholders."""
    return re.sub(HANDLE_PATTERN, "@user", re.sub(LINK_PATTERN, "URL", text))
