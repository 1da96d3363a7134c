"""A site's labelled tables, pooled, as what each row is known to be."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.facts import Fact, Naming, table_facts
from onlstm_capsule.labels.feedback import feedback_facts
from onlstm_capsule.labels.mapping import map_labels
from onlstm_capsule.labels.names import label_key, nearest_label, no_neutral_label
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.target import Target
from onlstm_capsule.tables.columns import DECIDED_AT, ReadOptions
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, keyed_cells

logger = logging.getLogger(__name__)

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Decisions:
    """`table` is `(rows, harmful labels)`: 1 for yes, 0 for no, and NaN for unknown.

    A yes in a row that `is_rejection` may have been for any reason. Only the rows that `is_fair`
    marks were not picked by a model's scores, so only they can show which model is better.
    """

    rows: list[Row]
    labels: list[str]
    table: NDArray[np.float64]
    is_rejection: NDArray[np.bool_]
    is_fair: NDArray[np.bool_]

    def only(self, rows: NDArray) -> "Decisions":
        """`rows` are indices."""
        parts = (own[rows] for own in (self.table, self.is_rejection, self.is_fair))
        return Decisions([self.rows[index] for index in rows], self.labels, *parts)

    def only_labels(self, kept: NDArray[np.bool_]) -> "Decisions":
        labels = [label for label, is_kept in zip(self.labels, kept, strict=True) if is_kept]
        return replace(self, labels=labels, table=self.table[:, kept])


@dataclass(frozen=True)
class Reading:
    """`positive` names the label of a file with two classes."""

    options: ReadOptions = ReadOptions()  # noqa: RUF009
    labels: LabelReader = LabelReader()  # noqa: RUF009
    positive: str | None = None


def read_decisions(files: Sequence[str | Path], target: Target, reading: Reading) -> Decisions:
    """`target` is the model's. A label that it has takes its spelling."""
    naming = Naming(target, reading.labels.neutral, reading.positive)
    facts = [fact for file in files for fact in _read_file(file, naming, reading)]
    if not facts:
        raise InputError(f"{files[0]}: no row is labelled.")
    if len(facts) > MAX_ROWS:
        raise InputError(
            f"These are {len(facts):,} labelled rows, and the limit is {MAX_ROWS:,}. "
            "With so many, use train custom --from."
        )
    spellings = {label_key(label): label for label in naming.harmful}
    for name in (name for fact in facts for name in fact.flags):
        spellings.setdefault(label_key(name), name)
    _refuse_near_misses(facts, naming, [*reading.labels.mapping.values(), reading.positive or ""])
    keyed = [{label_key(name): flag for name, flag in fact.flags.items()} for fact in facts]
    table = np.array(
        [
            [own.get(key, 0 if fact.denies_the_rest else None) for key in spellings]
            for fact, own in zip(facts, keyed, strict=True)
        ],
        dtype=float,
    )
    if len(spellings) > len(naming.harmful) and not (table == 0).any():
        raise no_neutral_label("The files' labels", sorted({key for own in keyed for key in own}))
    marks = np.array([(fact.is_rejection, fact.is_fair) for fact in facts]).T
    decisions = Decisions([fact.row for fact in facts], [*spellings.values()], table, *marks)
    return decisions.only_labels(~np.isnan(table).all(axis=0))


def _read_file(file: str | Path, naming: Naming, reading: Reading) -> Iterator[Fact]:
    if not (rows := map_labels(read_rows(file, reading.options), reading.labels.mapping)):
        # As a feedback file is until the first decision.
        logger.warning("%s holds no rows.", file)
        return iter(())
    return (feedback_facts if DECIDED_AT in keyed_cells(rows[0]) else table_facts)(rows, naming)


def _refuse_near_misses(facts: Sequence[Fact], naming: Naming, meant: Sequence[str]) -> None:
    """A slip would become a label of its own. The names that the user `meant` are no slips."""
    having: dict[str, list[Fact]] = {}
    for fact in facts:
        for name in fact.flags:
            having.setdefault(label_key(name), []).append(fact)
    known = [*map(label_key, (*naming.target.task.labels, naming.neutral or "ok", *meant))]
    for key in sorted(having, key=lambda key: -len(having[key])):
        if key not in known and (nearest := nearest_label(key, known)):
            raise InputError(
                f"{having[key][0].row.place}: the label {key[:40]!r} is nearly {nearest!r}. "
                f"Correct it, or pass --map '{key[:40]}={nearest}'. "
                "If it is another label, map it to itself."
            )
        known.append(key)
