"""A corpus from a user's own table, whose labels can be anything."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM, DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts, repeat_group
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import labels as cells
from onlstm_capsule.tables.columns import ReadOptions, column_key, list_columns
from onlstm_capsule.tables.labels import label_key, read_labelled, sounds_neutral
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, as_text, is_empty
from onlstm_capsule.tasks import Task, task_for

logger = logging.getLogger(__name__)

SHOWN = 3


def load_custom(settings: DataSettings, data: str | Path | None) -> Corpus:
    if data is None:
        raise InputError("Give your table of texts and labels with --data FILE.")
    options = ReadOptions(
        settings.text_column,
        settings.id_column,
        settings.label_columns or (),
        settings.encoding or "utf-8",
        settings.sheet,
    )
    if not (rows := read_rows(data, options)):
        raise InputError(f"{data} holds no rows.")
    multi_label = settings.multi_label
    if multi_label is None:
        multi_label = len(options.label_columns) > 1 or isinstance(_label_cell(rows[0]), list)
    if len(options.label_columns) > 1 and not multi_label:
        raise InputError("Several label columns make multi-label data, which the recipe turns off.")
    names = read_labelled(rows, _label_names if multi_label else lambda row: [_label_name(row)])
    if settings.multi_label is None and not multi_label:
        _refuse_joined_labels(rows, [name for (name,) in names])
    task = _find_task(names, multi_label, settings.neutral_label, len(options.label_columns) > 1)
    examples = [
        Example(str(row.id), row.text, cells.gold_label(row, task), repeat_group(row.text))
        for row in rows
    ]
    _describe(data, rows, examples, task)
    _refuse_rare_labels(rows, examples, task, settings.folds)
    return Corpus(task, examples, {}, credits={CUSTOM: OWN_TABLE})


def _label_cell(row: Row) -> object:
    if column := cells.label_column(row):
        return cells.keyed_cells(row)[column]
    if row.unnamed:
        return row.unnamed[0]
    raise InputError(
        f"{row.place}: no column is named label, etichetta, classe or the like. "
        f"Name it with --label-column. {list_columns(list(row.cells))}"
    )


def _label_name(row: Row) -> str:
    if is_empty(cell := _label_cell(row)):
        raise InputError(f"{row.place}: the label is empty.")
    if isinstance(cell, list | dict):
        raise InputError(f"{row.place}: the label is not one name. For lists, pass --multi-label.")
    return as_text(cell)


def _label_names(row: Row) -> list[str]:
    if len(row.label_columns) <= 1:
        return cells.split_labels(_label_cell(row))
    return [
        name
        for name, cell in row.cells.items()
        if column_key(name) in row.label_columns
        and not is_empty(cell)
        and cells.read_flag(row, name, cell)
    ]


def _refuse_joined_labels(rows: Sequence[Row], names: Sequence[str]) -> None:
    known = set(map(label_key, names))
    for row, name in zip(rows, names, strict=True):
        parts = cells.split_labels(name)
        if len(parts) > 1 and known.intersection(map(label_key, parts)):
            raise InputError(
                f"{row.place}: {name[:40]!r} looks like several labels. Pass --multi-label "
                "if it is, or --single-label if it is one."
            )


def _find_task(
    names: Sequence[Sequence[str]], multi_label: bool, neutral: str | None, in_columns: bool
) -> Task:
    """Labels take their commonest spelling. The neutral one is first, then the rest by name."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name in (name for row in names for name in row):
        key, spelling = label_key(name), " ".join(name.split())
        spellings[key][spelling if spelling.casefold() == key else key] += 1
    keys = sorted(spellings)
    if multi_label:
        if neutral is not None:
            raise InputError("Multi-label data has no neutral label: leave such a cell empty.")
        # Alone in its cells, a label such as "ok" is a way of writing none.
        joined = {label_key(name) for row in names if len(row) > 1 for name in row}
        keys = [key for key in keys if in_columns or key in joined or not sounds_neutral(key)]
    else:
        if neutral is not None and label_key(neutral) not in keys:
            raise InputError(f"--neutral-label {neutral} is not one of {', '.join(keys[:20])}.")
        likely = [label_key(neutral)] if neutral else list(filter(sounds_neutral, keys)) or keys
        first = max(likely, key=lambda key: spellings[key].total())
        keys.sort(key=lambda key: key != first)
    if len(keys) < 2:
        raise InputError(f"Training needs two labels or more. Found: {', '.join(keys) or 'none'}.")
    # Among spellings that are as common as each other, lower case sorts last and wins.
    labels = [max((n, name) for name, n in spellings[key].items())[1] for key in keys]
    return task_for(labels, multi_label)


def _describe(
    data: str | Path, rows: Sequence[Row], examples: Sequence[Example], task: Task
) -> None:
    kind = "labels, any number to a row" if task.multi_label else "classes"
    logger.info("Read %s rows from %s, with %d %s:", f"{len(rows):,}", data, len(task.labels), kind)
    for label, count in list(zip(task.labels, label_counts(examples, task), strict=True))[:100]:
        logger.info("%9s  %3.0f%%  %s", f"{count:,}", 100 * count / len(rows), label[:80])
    if not task.multi_label:
        logger.info("%r counts as neutral; choose another with --neutral-label.", task.labels[0])
    groups = defaultdict(list)
    for index, example in enumerate(examples):
        groups[example.group].append(index)
    repeated = [members for members in groups.values() if len(members) > 1]
    conflicts = [members for members in repeated if len({examples[i].label for i in members}) > 1]
    logger.info(
        "Repeated texts: %s, in %s rows; %s with labels that disagree.",
        *(f"{n:,}" for n in (len(repeated), sum(map(len, repeated)), len(conflicts))),
    )
    for members in conflicts[:SHOWN]:
        logger.warning("Labels disagree on one text: %s.", _places([rows[i] for i in members]))


def _refuse_rare_labels(
    rows: Sequence[Row], examples: Sequence[Example], task: Task, folds: int
) -> None:
    for index, count in enumerate(label_counts(examples, task)):
        if count < folds:
            having = [r for r, e in zip(rows, examples, strict=True) if index in e.label_indices]
            raise InputError(
                f"{_places(having)}: the label {task.labels[index][:40]!r} is in only {count} of "
                f"the rows, and {folds} folds need {folds}. Is it misspelt?"
            )


def _places(rows: Sequence[Row]) -> str:
    others = [row.place.rpartition(", ")[2] for row in rows[1:SHOWN]]
    return ", ".join([rows[0].place, *others])
