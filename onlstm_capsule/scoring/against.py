"""A model's flags beside those of another model, or of a column of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import load
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.labels.names import find_label
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.scoring.contrast import Contrast, Flags, contrast
from onlstm_capsule.scoring.thresholds import for_count
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.rows import Row, as_text, is_empty, keyed_cells, read_each

# From this score, Coral holds a comment back.
COLUMN_THRESHOLD = 0.8


@dataclass(frozen=True)
class Disagreement:
    """A row that only one of two models flags."""

    id: str | int
    text: str
    flagged: bool
    score: float
    other_score: float
    is_harmful: bool | None


@dataclass(frozen=True)
class Against:
    """How a model compares with another, or with a column of scores.

    `matching_threshold` makes the model flag as many of the `rows` as the other did.

    `unscored` counts the rows that the other gave no score, which are left out.
    """

    other: str
    rows: int
    unscored: int
    flagged: int
    other_flagged: int
    matching_threshold: float
    contrast: Contrast | None
    disagreements: list[Disagreement]


def is_column(other: str, rows: Sequence[Row]) -> bool:
    """Tell whether `--against` names one of the rows' columns."""
    return any(column_key(other) in keyed_cells(row) for row in rows)


def other_flags(
    other: str, rows: Sequence[Row], overrides: Overrides, fp32: bool
) -> tuple[str, Flags]:
    """Give the other's name, scores and flags. A missing score is NaN."""
    if is_column(other, rows):
        scores = np.array(read_each(rows, lambda row: _score_in(row, other)))
        if np.isnan(scores).all():
            raise InputError(f"The column {other} holds no scores.")
        threshold = COLUMN_THRESHOLD if overrides.threshold is None else overrides.threshold
        return other, (scores, scores >= threshold)
    try:
        classifier = load(model := resolve(other), replace(overrides, positive=()), fp32=fp32)
    except InputError as error:
        raise InputError(f"--against {other} is not a column of the file. {error}") from error
    shared = (
        label for label in overrides.positive if find_label(label, classifier.labels) is not None
    )
    rule = classifier.with_overrides(replace(overrides, positive=tuple(shared))).rule
    probabilities = classifier.probabilities([row.text for row in rows], progress=True)
    flags = rule.flag_scores(probabilities), rule.flags(probabilities)
    return f"{model.short_name}@{classifier.digest}", flags


def compare(
    rows: Sequence[Row], truth: NDArray | None, ours: Flags, other: str, theirs: Flags
) -> Against:
    """Compare two sets of scores and flags on the same rows.

    Without `truth`, only the flags are compared. The widest disagreements come first.
    """
    kept = np.flatnonzero(~np.isnan(theirs[0]))
    (scores, flagged), (other_scores, other_flagged) = (
        (s[kept], f[kept]) for s, f in (ours, theirs)
    )
    harmful = np.full(len(kept), np.nan) if truth is None else truth[kept]
    known = ~np.isnan(harmful)
    sides = (scores[known], flagged[known]), (other_scores[known], other_flagged[known])
    widest = np.argsort(-np.abs(scores - other_scores), kind="stable")
    return Against(
        other,
        len(kept),
        len(rows) - len(kept),
        int(flagged.sum()),
        int(other_flagged.sum()),
        for_count(scores, int(other_flagged.sum())),
        contrast(harmful[known], *sides) if known.any() else None,
        [
            Disagreement(
                rows[kept[i]].id,
                rows[kept[i]].text,
                bool(flagged[i]),
                float(scores[i]),
                float(other_scores[i]),
                bool(harmful[i]) if known[i] else None,
            )
            for i in widest
            if flagged[i] != other_flagged[i]
        ],
    )


def _score_in(row: Row, column: str) -> float:
    if is_empty(cell := keyed_cells(row).get(column_key(column))):
        return np.nan
    text = as_text(cell).strip().replace(",", ".")
    try:
        score = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        score = np.nan
    if not 0 <= score <= 1:
        raise InputError(f"{row.place}: {column} must be a score from 0 to 1, got {text[:40]!r}.")
    return score
