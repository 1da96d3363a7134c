"""The examples of one split of a corpus, read as its spec says."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.corpus_spec import CorpusSpec, LabelRule, Split
from onlstm_capsule.corpora.examples import Example, repeat_group
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.terms import Terms
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file
from onlstm_capsule.tables.columns import ReadOptions, column_key, list_columns
from onlstm_capsule.tables.gold import with_omitted_cells
from onlstm_capsule.tables.labels import (
    NOT_LABELLED,
    keyed_cells,
    label_key,
    read_flag,
    read_labelled,
)
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, as_text, is_empty

logger = logging.getLogger(__name__)


class MissingFile(InputError):
    """`cause` names the file, and the message adds how to get it."""

    def __init__(self, spec: CorpusSpec, pattern: str, folder: Path | None) -> None:
        if folder is None:
            self.cause = f"This recipe needs {pattern}"
        else:
            self.cause = (
                f"{folder} holds no {pattern}" if folder.is_dir() else f"{folder} is not a folder"
            )
        super().__init__(f"{self.cause}. {spec.where_to_get} Pass its folder with --data.")


def locate(spec: CorpusSpec, pattern: str, folder: Path | None) -> Path:
    """Beside the spec, or else at any depth below `folder`."""
    if (beside := spec.folder / pattern).is_file():
        return beside
    # The table of a corpus's model labels may have the corpus's own name.
    labels = spec.folder / spec.model_labels if spec.model_labels else None
    if folder is None or (path := find_file(folder, pattern, unlike=labels)) is None:
        raise MissingFile(spec, pattern, folder)
    return path


def read_split(
    spec: CorpusSpec,
    name: str,
    folder: Path | None,
    meanings: Meanings,
    renamed: Mapping[str, str] | None = None,
) -> list[Example]:
    """`renamed` gives the spec's labels to use, each with its name in the model."""
    renamed = renamed or {label: label for label in spec.labels}
    rules = {
        label_key(new): old for old, new in renamed.items() if label_key(new) in meanings.names
    }
    if not rules:
        raise InputError(
            f"{spec.name} labels {', '.join(renamed.values())}, and the model learns "
            f"{', '.join(meanings.names)}. Pair them with data.mixture.{spec.name}.labels."
        )

    model_labelled = _model_labels(spec, folder)

    def flag(row: Row, label: str) -> int | None:
        own = _flag(spec.labels[label], row, spec)
        if own == 1 and not _matches(row, spec.labels[label].only_if, spec):
            return None
        return model_labelled.get(str(row.id), {}).get(label) if own is None else own

    def to_example(row: Row) -> Example | None:
        flags = {new: flag(row, old) for new, old in rules.items()}
        if not (facts := {label: flag for label, flag in flags.items() if flag is not None}):
            return None
        if (gold := meanings.gold(facts)) is None:
            found = ", ".join(f"{label}={flag}" for label, flag in facts.items())
            raise InputError(f"{row.place}: no class has {found}.")
        text = row.text.replace(spec.line_break, "\n") if spec.line_break else row.text
        group = spec.group_column and as_text(_cell(row, spec.group_column, spec))
        row_id = f"{spec.id_prefix}{row.id}"
        return Example(row_id, text, gold, group or repeat_group(text), spec.language)

    rows = _rows(spec, spec.splits[name], folder)
    examples = [example for example in read_labelled(rows, to_example) if example]
    if not examples:
        raise InputError(f"The {name} split of {spec.name} holds no rows with a label.")
    skipped = f"; {n:,} more know none of the labels" if (n := len(rows) - len(examples)) else ""
    logger.info("Read %s rows from %s, %s%s", f"{len(examples):,}", spec.name, name, skipped)
    return examples


def _rows(spec: CorpusSpec, split: Split, folder: Path | None) -> list[Row]:
    path = locate(spec, split.file or spec.file, folder)
    terms = spec.identity_terms and Terms.read(locate(spec, spec.identity_terms, folder))
    options = ReadOptions(spec.text_column, spec.id_column, (), spec.encoding, spec.sheet)
    rows = with_omitted_cells(read_rows(path, options), multi_label=False)
    if (released := split.rows if split.file else spec.rows) not in (None, len(rows)):
        logger.warning(
            "%s was released with %s rows, so scores may not compare with published ones.",
            path.name,
            f"{released:,}",
        )
    rows = [row for row in rows if _matches(row, split.where, spec)]
    return [
        row
        for number, row in enumerate(rows, start=1)
        if not (split.only_every and number % split.only_every)
        and not (split.except_every and number % split.except_every == 0)
        and not (terms and terms.is_held_out(row.text))
    ]


def _model_labels(spec: CorpusSpec, folder: Path | None) -> dict[str, dict[str, int | None]]:
    """By the row's id, and then by the label."""
    if spec.model_labels is None:
        return {}
    rows = read_rows(locate(spec, spec.model_labels, folder), ReadOptions("id", "id"))
    return {
        row.text: {label: read_flag(row, label, _cell(row, label, spec)) for label in spec.labels}
        for row in rows
    }


def _matches(row: Row, cells: Mapping[str, list[str]], spec: CorpusSpec) -> bool:
    return all(
        label_key(_cell(row, column, spec)) in map(label_key, values)
        for column, values in cells.items()
    )


def _cell(row: Row, column: str, spec: CorpusSpec) -> Any:
    unnamed = zip(map(column_key, spec.unnamed_columns), row.unnamed, strict=False)
    if (key := column_key(column)) not in (cells := dict(unnamed) | keyed_cells(row)):
        raise InputError(
            f"{row.place}: no column is named {column!r}. {list_columns(list(row.cells))}"
        )
    return cells[key]


def _flag(rule: LabelRule, row: Row, spec: CorpusSpec) -> int | None:
    if rule.column is None:
        return rule.always
    cell = _cell(row, rule.column, spec)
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
