"""The one form of labelled rows that every command takes: a matrix of yes, no and unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.tables.rows import Row


@dataclass(frozen=True)
class Annotation:
    """What one row says: 1 or 0 for some labels, or that it has no label at all.

    `harmless_as` is the row's word for the latter. A None among the `flags` takes back an earlier
    decision. A rejection may have been for any reason.
    """

    row: Row
    flags: dict[str, int | None] = field(default_factory=dict)
    harmless_as: str | None = None
    is_rejection: bool = False


@dataclass(frozen=True)
class YesNoColumn:
    """A column whose name does not settle whether its yes is harmful."""

    name: str
    rows: list[Row]
    is_yes: list[bool]


@dataclass(frozen=True)
class LabelMatrix:
    """The labelled rows, with `table` as `(rows, labels)`: 1 for yes, 0 for no, else NaN.

    `labels` are the harmful ones, the model's first. Only the rows that `is_fair` marks were not
    picked by a model's scores, so only they can show which of two models is better.
    """

    rows: list[Row]
    labels: list[str]
    table: NDArray[np.float64]
    is_rejection: NDArray[np.bool_]
    is_fair: NDArray[np.bool_]
    # The labels that the files name themselves, and their commonest word for harmless.
    named: tuple[str, ...] = ()
    harmless_name: str | None = None
    # Whether a row may have several labels, and a lone yes-or-no column's word for harmful.
    is_multi_label: bool = False
    yes_name: str | None = None
    unlabelled: int = 0
    has_shares: bool = False
    unsettled: Sequence[YesNoColumn] = ()

    @property
    def is_known(self) -> NDArray[np.bool_]:
        """For each label, whether any row says yes or no to it."""
        return np.isfinite(self.table).sum(axis=0) > 0

    def only(self, rows: NDArray) -> "LabelMatrix":
        """Keep the rows with these indices."""
        marks = {"is_rejection": self.is_rejection[rows], "is_fair": self.is_fair[rows]}
        return replace(self, rows=[self.rows[i] for i in rows], table=self.table[rows], **marks)

    def only_labels(self, kept: NDArray[np.bool_]) -> "LabelMatrix":
        """Keep the labels that the mask marks."""
        return replace(self, labels=[*compress(self.labels, kept)], table=self.table[:, kept])
