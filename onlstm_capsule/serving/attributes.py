"""The names that other services give to scores, and which of a model's labels each stands for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from onlstm_capsule.errors import InputError
from onlstm_capsule.scoring.target import Target
from onlstm_capsule.tables.labels import label_key

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

TOXICITY, IDENTITY_ATTACK = "TOXICITY", "IDENTITY_ATTACK"
_IDENTITY = ("hate", "misogyny", "misogynous", "misogynous_aggressive")
# Perspective's names are in capitals, and OpenAI's in small letters.
_USUAL_LABELS = {IDENTITY_ATTACK: _IDENTITY, "hate": _IDENTITY, "harassment": ("toxicity",)}


def parse_mappings(options: Sequence[str]) -> dict[str, list[str]]:
    """From `NAME=LABEL`. A name that is given twice stands for both labels."""
    mappings: dict[str, list[str]] = {}
    for option in options:
        name, _, label = (part.strip() for part in option.partition("="))
        if not (name and label):
            raise InputError(f"--attribute takes NAME=LABEL, got {option!r}.")
        mappings.setdefault(name, []).append(label)
    return mappings


def resolve_attributes(
    classifier: "Classifier", mappings: dict[str, list[str]]
) -> dict[str, Target]:
    """Only those that this model can score."""
    keys = [label_key(label) for label in classifier.labels]
    for name, labels in mappings.items():
        if unknown := [label for label in labels if label_key(label) not in keys]:
            raise InputError(
                f"--attribute {name}={unknown[0]}: the labels are {', '.join(classifier.labels)}."
            )
    # Coral asks for TOXICITY alone, so that must hold polite hate back too.
    attributes = {TOXICITY: classifier.target()}
    for name, wanted in (_USUAL_LABELS | mappings).items():
        if indices := tuple(i for i, key in enumerate(keys) if key in map(label_key, wanted)):
            attributes[name] = Target(classifier.task, indices, classifier.scorer)
    return attributes
