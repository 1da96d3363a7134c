"""What the rows of one of a site's tables say, and no more than that."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from modeling_onlstm_capsule.labels import sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.names import find_label, label_key, means_no_label, names_of
from onlstm_capsule.labels.own import label_cell
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.unknown import keep_labelled, with_blanks_marked, with_omitted_cells
from onlstm_capsule.tables.columns import (
    LABELLED_BY,
    RANDOM,
    REVIEW_ORDER,
    SAMPLE,
    column_key,
    usual_columns,
)
from onlstm_capsule.tables.rows import Row, is_empty, keyed_cells

logger = logging.getLogger(__name__)

# For a column of yes and no whose own name says nothing.
UNNAMED_LABEL = "harmful"
_APPROVAL = re.compile(
    r"\b(approv\w*|accett\w*|accept\w*|pubblic\w*|publish\w*|allow\w*|ammess\w*)"
)
_DENIAL = re.compile(r"\b(non|not|no|un|dis)\b")


@dataclass(frozen=True)
class Fact:
    """A 0 or a 1 for some labels. With `denies_the_rest`, it is a 0 for every other."""

    row: Row
    flags: dict[str, int] = field(default_factory=dict)
    denies_the_rest: bool = False
    is_rejection: bool = False

    @property
    def is_fair(self) -> bool:
        own = keyed_cells(self.row)
        if LABELLED_BY in own:
            return label_key(own.get(SAMPLE)) == RANDOM
        return REVIEW_ORDER not in own


@dataclass(frozen=True)
class Naming:
    """The model's labels, and what the user says of a file's."""

    target: Target
    neutral: str | None
    positive: str | None

    @property
    def harmful(self) -> list[str]:
        return [self.target.task.labels[index] for index in self.target.harmful]

    def rejected_for(self, otherwise: str = UNNAMED_LABEL) -> str:
        """The label that a rejection without a reason teaches."""
        if len(self.harmful) == 1:
            return self.positive or self.harmful[0]
        has_toxicity = find_label("toxicity", self.harmful) is not None
        return self.positive or ("toxicity" if has_toxicity else otherwise)

    def means_harmless(self, name: str) -> bool:
        index = find_label(name, self.target.task.labels)
        if index is not None:
            return index not in self.target.harmful
        return means_no_label(name, [*map(label_key, self.harmful)], self.neutral)


def table_facts(rows: Sequence[Row], naming: Naming) -> Iterator[Fact]:
    first = with_omitted_cells(rows, multi_label=False)[0]
    columns = first.label_columns or _own_columns(first, naming)
    rows = with_blanks_marked(rows, columns, naming.neutral, always=len(columns) <= 1)
    read: Callable[[Row], Fact | None]
    if len(columns) > 1:
        read = _by_columns(first, columns)
    else:
        column = columns[0] if columns else cells.label_column(first)

        def cell_of(row: Row) -> object:
            return keyed_cells(row)[column] if column else label_cell(row)

        given = map(cell_of, with_omitted_cells(rows, multi_label=False))
        if naming.neutral is None or cells.as_flag(naming.neutral) != 1:
            is_binary = all(cells.is_unlabelled(c) or cells.as_flag(c) is not None for c in given)
        else:
            is_binary = False
        read = _by_yes_and_no(cell_of, column, naming) if is_binary else _by_names(cell_of, naming)
    return iter(keep_labelled(rows, read, multi_label=len(columns) > 1).gold)


def _own_columns(first: Row, naming: Naming) -> tuple[str, ...]:
    """Those that `label` wrote, or else those that are named after the model's labels."""
    keys = list(keyed_cells(first))
    if LABELLED_BY in keys:
        return tuple(key for key in keys if key not in ("id", "text", SAMPLE, LABELLED_BY))
    if cells.label_column(first):
        return ()
    found = (next((n for n in names_of(label) if n in keys), None) for label in naming.harmful)
    return tuple(filter(None, found))


def _by_columns(first: Row, columns: Sequence[str]) -> Callable[[Row], Fact | None]:
    if approvals := [column for column in columns if _is_approval(column)]:
        raise InputError(
            f"{first.place}: a yes in {approvals[0]} is no harm. "
            "Give it as the only --label-column."
        )

    def read(row: Row) -> Fact | None:
        flags = {
            name: 0 if is_empty(cell) else cells.read_flag(row, name, cell)
            for name, cell in row.cells.items()
            if column_key(name) in columns
        }
        known = {name: flag for name, flag in flags.items() if flag is not None}
        return Fact(row, known) if known else None

    return read


def _by_yes_and_no(
    cell_of: Callable[[Row], object], column: str | None, naming: Naming
) -> Callable[[Row], Fact | None]:
    is_approval = column is not None and _is_approval(column)
    label = naming.rejected_for() if is_approval else _name_of_yes(column, naming)

    def read(row: Row) -> Fact | None:
        if (flag := cells.read_flag(row, column or "the label", cell_of(row))) is None:
            return None
        if is_approval:
            return Fact(row, {label: 1 - flag}, denies_the_rest=bool(flag), is_rejection=not flag)
        return Fact(
            row, {label: flag}, denies_the_rest=not naming.target.task.multi_label and bool(flag)
        )

    return read


def _by_names(cell_of: Callable[[Row], object], naming: Naming) -> Callable[[Row], Fact | None]:
    """Where labels do not exclude each other, one that a harmful row lacks stays unknown."""
    named: set[str] = set()

    def read(row: Row) -> Fact | None:
        if cells.is_unlabelled(cell := cell_of(row)):
            return None
        names = cells.split_labels(cell)
        if not (harms := [name for name in names if not naming.means_harmless(name)]):
            return Fact(row, denies_the_rest=True)
        if len(harms) < len(names):
            raise InputError(f"{row.place}: a label for harmless stands beside {harms[0][:40]!r}.")
        flags = dict(map(_as_flag_of_a_label, harms))
        if naming.positive:
            named.update(map(label_key, flags))
            if len(named) > 1:
                raise InputError(
                    f"{row.place}: --positive names the label of two classes. Use --map."
                )
            flags = dict.fromkeys([naming.positive], max(flags.values()))
        return Fact(row, flags, denies_the_rest=not naming.target.task.multi_label)

    return read


def _as_flag_of_a_label(name: str) -> tuple[str, int]:
    """Such as not_hate, which says nothing of the model's other labels."""
    if sounds_neutral(name):
        return re.sub("^(not|non|no)[ _-]?", "", label_key(name)), 0
    return name, 1


def _is_approval(column: str) -> bool:
    words = re.sub(r"[_-]", " ", column)
    return sounds_neutral(column) or (bool(_APPROVAL.search(words)) and not _DENIAL.search(words))


def _name_of_yes(column: str | None, naming: Naming) -> str:
    """It comes from the user, from its column or from the model."""
    if own := naming.positive or next((n for n in naming.harmful if column in names_of(n)), None):
        return own
    is_usual = not column or usual_columns([column.removeprefix("input_")], "label")
    if column and not is_usual and not column.startswith("column_"):
        return column
    if len(naming.harmful) == 1:
        return naming.harmful[0]
    logger.info(
        "The file's yes becomes the label %s. To name another, pass --positive.", UNNAMED_LABEL
    )
    return UNNAMED_LABEL
