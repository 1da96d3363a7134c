"""Bundled comments: some hold a model to its earlier answers, and others check the result."""

import hashlib
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.configuration.corpus_spec import TRAIN, load_spec
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import READY_MODELS

ANCHORS = 600
# The share of the harmless or of the abusive checks that a site's policy may turn.
MOST_TURNED = 0.1
_CORPORA = ("written-comments", "written-threads")
# Model-written, and in no corpus, so that no model has learnt them. They leave out swearing, on
# which sites differ.
HARMLESS, ABUSIVE = (
    Path(__file__).with_name(f"checks-{kind}.txt").read_text(encoding="utf-8").splitlines()
    for kind in ("harmless", "abusive")
)


def anchor_texts() -> list[str]:
    """Give the comments on which an adapted model is held to its earlier answers."""
    specs = [load_spec(name) for name in _CORPORA]
    rules = ClassRules.of_spec(specs[0])
    rows = [row for spec in specs for row in read_split(spec, TRAIN, None, rules, quiet=True)]
    random.Random(0).shuffle(rows)
    return [row.text for row in rows[:ANCHORS]]


class BundledChecks:
    """Judges an adapted model against the one that it starts from, and against the original.

    The original is the first of a chain of adapted models. `record` is the starting model's
    `adapt.json`, through which the original's answers are handed down.
    """

    def __init__(self, source: Model, start: Classifier, record: Mapping[str, Any]) -> None:
        self.texts = [*HARMLESS, *ABUSIVE]
        self.is_abusive = np.arange(len(self.texts)) >= len(HARMLESS)
        digest = hashlib.sha256("\n".join(self.texts).encode()).hexdigest()[:16]
        start_flags = self._flags(start)
        self.original = {"model": source.short_name, "checks": digest, "flags": start_flags}
        name = record.get("original", {}).get("model") or record.get("start", "").rpartition("@")[0]
        if record.get("original", {}).get("checks") == digest:
            self.original = record["original"]
        elif name in READY_MODELS:
            # An earlier release kept no answers, or kept those to other checks.
            self.original |= {"model": name, "flags": self._flags(Classifier.load(name))}
        self.baselines = {"starting": start_flags, "original": self.original["flags"]}

    def fault(self, flagged: NDArray[np.bool_]) -> str | None:
        """Explain why a model that flags these checks is worse, or return None."""
        for role, answers in self.baselines.items():
            before = np.array([answer == "1" for answer in answers])
            for kind, verb, truth in (("harmless", "flag", False), ("abusive", "pass", True)):
                rows = self.is_abusive == truth
                was, now = (int((flags[rows] != truth).sum()) for flags in (before, flagged))
                if now - was > MOST_TURNED * rows.sum():
                    turned = np.flatnonzero(rows & (before == truth) & (flagged != truth))
                    return (
                        f"it would {verb} {now} of {rows.sum()} bundled {kind} comments, such as "
                        f"{self.texts[turned[0]]!r}, where the {role} model does so with {was}"
                    )
        return None

    def _flags(self, classifier: Classifier) -> str:
        flags = classifier.rule.flags(classifier.probabilities(self.texts))
        return "".join(str(int(flag)) for flag in flags)
