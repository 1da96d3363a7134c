"""The names that other services give to scores, and which of a model's labels each stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.names import IDENTITY_LABELS, find_label

TOXICITY, IDENTITY_ATTACK = "TOXICITY", "IDENTITY_ATTACK"
# Coral's usual threshold. A rescaled score keeps clear of it, so that rounding turns no verdict.
CORAL_THRESHOLD, _CLEARANCE = 0.8, 1e-4
_TOXIC, _THREAT = ("toxicity",), ("threat",)
# Perspective's names are in capitals, and OpenAI's in small letters. Each needs a label from
# every one of its groups.
_USUAL_LABELS: dict[str, list[tuple[str, ...]]] = {
    IDENTITY_ATTACK: [IDENTITY_LABELS],
    "INSULT": [("insult",)],
    "PROFANITY": [("profanity",)],
    "THREAT": [_THREAT],
    "SEVERE_TOXICITY": [_TOXIC, (*_THREAT, *IDENTITY_LABELS)],
    "hate": [IDENTITY_LABELS],
    "hate/threatening": [IDENTITY_LABELS, _THREAT],
    "harassment": [("toxicity", "insult")],
    "harassment/threatening": [_TOXIC, _THREAT],
    "violence": [_THREAT],
}
_FEEDBACK_LABELS = {TOXICITY: "toxicity", IDENTITY_ATTACK: "hate"}


@dataclass(frozen=True)
class Attribute:
    """A text has it if it has a label of every part. Its score is the lowest of theirs."""

    name: str
    parts: tuple[FlagRule, ...]

    def score(self, probabilities: NDArray) -> float:
        """Give one text's score for this attribute."""
        return min(1.0, *(float(part.flag_scores(probabilities)) for part in self.parts))

    def rescaled(self, probabilities: NDArray) -> float:
        """Give a score that is over Coral's threshold exactly where the text is flagged."""
        score = min(_stretched(part, probabilities) for part in self.parts)
        if self.is_flagged(probabilities):
            return max(score, CORAL_THRESHOLD + _CLEARANCE)
        return min(score, CORAL_THRESHOLD - _CLEARANCE)

    def is_flagged(self, probabilities: NDArray) -> bool:
        """Tell whether one text reaches this attribute's thresholds."""
        return all(part.is_flagged(probabilities) for part in self.parts)

    @property
    def labels_denied(self) -> list[str]:
        """Those that an approval is a no for. Where several are needed, it denies none alone."""
        return self.parts[0].labels if len(self.parts) == 1 else [self.feedback_label]

    @property
    def feedback_label(self) -> str:
        """The label that a decision teaches: its one label, or else one of its own name."""
        labels = [label for part in self.parts for label in part.labels]
        return labels[0] if len(labels) == 1 else _FEEDBACK_LABELS.get(self.name, self.name.lower())


def _stretched(rule: FlagRule, probabilities: NDArray) -> float:
    """Move each label's threshold to Coral's, with 0 and 1 in their places."""
    total = rule.flag_scores(probabilities)
    scores = {i: probabilities[i] if rule.task.multi_label else total for i in rule.indices}
    return max(
        float(np.interp(score, (0, rule.bars[index], 1), (0, CORAL_THRESHOLD, 1)))
        for index, score in scores.items()
    )


def parse_mappings(options: Sequence[str]) -> dict[str, list[str]]:
    """Parse `NAME=LABEL` options. A name that is given twice stands for both labels."""
    mappings: dict[str, list[str]] = {}
    for option in options:
        name, _, label = (part.strip() for part in option.partition("="))
        if not (name and label):
            raise InputError(f"--attribute takes NAME=LABEL, got {option!r}.")
        mappings.setdefault(name, []).append(label)
    return mappings


def resolve_attributes(verdict: FlagRule, mappings: dict[str, list[str]]) -> dict[str, Attribute]:
    """Build the attributes that a model can score, by their names."""
    labels = verdict.task.labels
    for name, wanted in mappings.items():
        if unknown := [label for label in wanted if find_label(label, labels) is None]:
            raise InputError(
                f"--attribute {name}={unknown[0]}: the labels are {', '.join(labels)}."
            )
    # Coral asks for TOXICITY alone, so that must hold polite hate back too.
    attributes = {TOXICITY: Attribute(TOXICITY, (verdict,))}
    for name, groups in (_USUAL_LABELS | {k: [tuple(v)] for k, v in mappings.items()}).items():
        found = [
            [i for label in group if (i := find_label(label, labels)) is not None]
            for group in groups
        ]
        # Classes that exclude each other are never given together.
        if all(found) and (verdict.task.multi_label or len(found) == 1):
            attributes[name] = Attribute(
                name, tuple(verdict.about(sorted({*indices})) for indices in found)
            )
    return attributes
