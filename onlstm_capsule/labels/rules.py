"""Labels in the columns of a public corpus, read as its spec says."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.configuration.corpus_spec import CorpusSpec, LabelRule
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import NOT_LABELLED, read_flag, read_labelled
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.tables.columns import column_key, list_columns
from onlstm_capsule.tables.rows import Row, as_text, is_empty, keyed_cells

_HATECHECK_LABELS = {"hateful": True, "non-hateful": False}


def spec_flag(row: Row, label: str, spec: CorpusSpec, model_labelled: Row | None) -> int | None:
    """The corpus's own answer comes first, and a model's fills in for it."""
    rule = spec.labels[label]
    own = _flag(rule, row, spec)
    if own == 1 and not matches(row, rule.only_if, spec):
        return None
    if own is None and model_labelled:
        return read_flag(model_labelled, label, spec_cell(model_labelled, label, spec))
    return own


def matches(row: Row, cells: Mapping[str, list[str]], spec: CorpusSpec) -> bool:
    return all(
        label_key(spec_cell(row, column, spec)) in map(label_key, values)
        for column, values in cells.items()
    )


def spec_cell(row: Row, column: str, spec: CorpusSpec) -> Any:
    unnamed = zip(map(column_key, spec.unnamed_columns), row.unnamed, strict=False)
    if (key := column_key(column)) not in (cells := dict(unnamed) | keyed_cells(row)):
        raise InputError(
            f"{row.place}: no column is named {column!r}. {list_columns(list(row.cells))}"
        )
    return cells[key]


def _flag(rule: LabelRule, row: Row, spec: CorpusSpec) -> int | None:
    if rule.column is None:
        return rule.always
    cell = spec_cell(row, rule.column, spec)
    if is_empty(cell) or label_key(cell) in map(label_key, rule.unknown):
        return None
    flags = {label_key(v): int(v in rule.positive) for v in (*rule.negative, *rule.positive)}
    if label_key(cell) == NOT_LABELLED and NOT_LABELLED not in flags:
        return None
    if flags:
        if label_key(cell) not in flags:
            raise InputError(
                f"{row.place}: {rule.column} is {as_text(cell)[:40]!r}, which the spec lists "
                "under none of positive, negative and unknown."
            )
        return flags[label_key(cell)]
    if rule.positive_from is None and rule.negative_to is None:
        return read_flag(row, rule.column, cell)
    try:
        number = float(as_text(cell).replace(",", "."))
    except ValueError as error:
        raise InputError(f"{row.place}: {rule.column} must be a number.") from error
    if rule.positive_from is not None and number >= rule.positive_from:
        return 1
    if rule.negative_to is not None and number <= rule.negative_to:
        return 0
    # With one bound the rest are of the other kind, and between two they are unknown.
    return 0 if rule.negative_to is None else 1 if rule.positive_from is None else None


def are_misogynous(rows: Sequence[Row]) -> NDArray[np.bool_]:
    def read(row: Row) -> bool:
        flag = read_flag(row, "misogynous", keyed_cells(row).get("misogynous"))
        if flag is None:
            raise InputError(f"{row.place}: the row is not labelled.")
        return bool(flag)

    return np.array(read_labelled(rows, read), dtype=bool)


def are_hateful(rows: Sequence[Row]) -> NDArray[np.bool_]:
    return np.array(read_labelled(rows, _is_hateful))


def _is_hateful(row: Row) -> bool:
    cell = as_text(keyed_cells(row).get("label_gold"))
    if (label := label_key(cell)) not in _HATECHECK_LABELS:
        raise InputError(
            f"{row.place}: label_gold must be hateful or non-hateful, got {cell[:40]!r}."
        )
    return _HATECHECK_LABELS[label]
