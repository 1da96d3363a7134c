"""The labels of a public corpus, whose spec is its schema."""

from collections.abc import Mapping
from typing import Any

from onlstm_capsule.configuration.corpus_spec import CorpusSpec
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.cells import flag_by_rule, read_flag
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.tables.columns import column_key, list_columns
from onlstm_capsule.tables.rows import Row, keyed_cells


def spec_flag(row: Row, label: str, spec: CorpusSpec, model_labelled: Row | None) -> int | None:
    """Read a row's 0 or 1 for a label. The corpus's own comes first, and a model's fills in."""
    rule = spec.labels[label]
    stated = flag_by_rule(row, rule.column and spec_cell(row, rule.column, spec), rule)
    if stated == 1 and not matches(row, rule.only_if, spec):
        return None
    if stated is None and model_labelled:
        return read_flag(model_labelled, label, spec_cell(model_labelled, label, spec))
    return stated


def matches(row: Row, cells: Mapping[str, list[str]], spec: CorpusSpec) -> bool:
    """Tell whether a row has one of the listed values in each of these columns."""
    return all(
        label_key(spec_cell(row, column, spec)) in map(label_key, values)
        for column, values in cells.items()
    )


def spec_cell(row: Row, column: str, spec: CorpusSpec) -> Any:
    """Give a row's cell by the spec's name for its column, with or without a header."""
    unnamed = zip(map(column_key, spec.unnamed_columns), row.unnamed, strict=False)
    if (key := column_key(column)) not in (cells := dict(unnamed) | keyed_cells(row)):
        raise InputError(
            f"{row.place}: no column is named {column!r}. {list_columns(list(row.cells))}"
        )
    return cells[key]
