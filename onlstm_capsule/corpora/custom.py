"""A corpus from a user's own table, whose labels can be anything."""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from modeling_onlstm_capsule.labels import neutral_by_name
from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM, DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts, repeat_group
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import labels as cells
from onlstm_capsule.tables.columns import ReadOptions, column_key, list_columns, only_usual_column
from onlstm_capsule.tables.gold import Labelled, keep_labelled, with_omitted_cells
from onlstm_capsule.tables.labels import NOT_LABELLED, label_key, read_labelled
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, as_text, is_empty
from onlstm_capsule.tasks import Gold, Task, task_for

logger = logging.getLogger(__name__)

SHOWN = 3
_PARTS = {
    "train": "train training addestramento",
    "validation": "validation valid val dev eval validazione",
    "test": "test testing prova",
}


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
    multi_label, in_columns = settings.multi_label, len(options.label_columns) > 1
    if multi_label is None:
        first = with_omitted_cells(rows, multi_label=False)
        multi_label = in_columns or any(isinstance(_label_cell(row), list) for row in first)
    if in_columns and not multi_label:
        raise InputError("Several label columns make multi-label data, which the recipe turns off.")
    neutral = settings.neutral_label
    if multi_label:
        named = keep_labelled(rows, _label_names, multi_label)
    else:
        named = _class_names(rows, neutral)
    rows = named.rows
    if settings.multi_label is None and not multi_label:
        _refuse_joined_labels(rows, [name for (name,) in named.gold])
    task = _find_task(named.gold, multi_label, neutral, in_columns)
    examples = [
        Example(str(row.id), row.text, _gold(row, names, task), repeat_group(row.text))
        for row, names in zip(rows, named.gold, strict=True)
    ]
    _describe(data, rows, examples, task)
    parts = _parts(rows)
    training, validation, test = (
        [example for example, own in zip(examples, parts, strict=True) if own == part]
        for part in _PARTS
    )
    if len(training) < len(examples):
        sizes = (len(training), len(validation), len(test))
        logger.info("Its split column gives %d training, %d validation and %d test rows.", *sizes)
    learnt = [row for row, part in zip(rows, parts, strict=True) if part == "train"]
    _refuse_rare_labels(learnt or rows[:1], training, task, 1 if validation else settings.folds)
    tests = {"test": test} if test and settings.score_test else {}
    return Corpus(task, training, tests, validation, credits={CUSTOM: OWN_TABLE})


def _parts(rows: Sequence[Row]) -> list[str]:
    """Each row's part, as a column named split says."""
    column = only_usual_column(cells.keyed_cells(rows[0]), "split", rows[0].place)
    if column is None or column in rows[0].label_columns:
        return ["train"] * len(rows)
    known = {name: part for part, names in _PARTS.items() for name in names.split()}

    def part(row: Row) -> str:
        if (name := label_key(cells.keyed_cells(row).get(column))) not in known:
            raise InputError(
                f"{row.place}: {column} must be train, validation or test, got {name[:40]!r}. "
                "If the column means something else, rename it."
            )
        return known[name]

    return read_labelled(rows, part)


def _class_names(rows: Sequence[Row], neutral: str | None) -> Labelled[list[str]]:
    """A column of numbers from 0 to 1 holds raters' shares."""
    values = {label_key(_label_cell(row)) for row in with_omitted_cells(rows, multi_label=False)}
    others = values - {"0", "1", "", NOT_LABELLED}
    are_shares = bool(others) and all(cells.is_share(value) for value in others)

    def read(row: Row) -> list[str] | None:
        name = _label_name(row)
        if label_key(name) == NOT_LABELLED != label_key(neutral):
            return None
        return [str(cells.as_flag(name)) if are_shares else name]

    return keep_labelled(rows, read)


def _gold(row: Row, names: Sequence[str], task: Task) -> Gold:
    keys, own = [label_key(label) for label in task.labels], set(map(label_key, names))
    if not task.multi_label:
        return keys.index(own.pop())
    unknown = {k for k, cell in cells.keyed_cells(row).items() if label_key(cell) == NOT_LABELLED}
    return tuple(None if key in unknown & {*row.label_columns} else int(key in own) for key in keys)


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


def _label_names(row: Row) -> list[str] | None:
    keyed = cells.keyed_cells(row)
    own = [keyed[key] for key in row.label_columns] or [_label_cell(row)]
    if all(label_key(cell) == NOT_LABELLED for cell in own):
        return None
    if len(own) == 1:
        return cells.split_labels(own[0])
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
        key, spelling = label_key(name), " ".join(unicodedata.normalize("NFC", name).split())
        spellings[key][spelling if spelling.casefold() == key else key] += 1
    keys = sorted(spellings)
    if neutral is not None and label_key(neutral) not in keys:
        raise InputError(f"--neutral-label {neutral} is not one of {', '.join(keys[:20])}.")
    if multi_label:
        # Alone in its cells, a label such as "ok" is a way of writing none.
        joined = {label_key(name) for row in names if len(row) > 1 for name in row}
        if neutral is not None and label_key(neutral) in joined:
            raise InputError(f"--neutral-label {neutral} stands beside other labels in some rows.")
        alone = [key for key in keys if key not in joined and (neutral or not in_columns)]
        none = [key for key in alone if cells.means_no_label(key, keys, neutral)]
        keys = [key for key in keys if key not in none]
    elif len(keys) > 1:
        index = neutral_by_name(keys) if neutral is None else keys.index(label_key(neutral))
        if index is None:
            raise cells.no_neutral_label("The table's labels", keys)
        keys.insert(0, keys.pop(index))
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
            pairs = zip(rows, examples, strict=False)
            having = [row for row, e in pairs if index in e.label_indices] or rows[:1]
            raise InputError(
                f"{_places(having)}: the label {task.labels[index][:40]!r} is in only {count} of "
                f"the training rows, and needs {folds}, one for each fold. Is it misspelt?"
            )


def _places(rows: Sequence[Row]) -> str:
    others = [row.place.rpartition(", ")[2] for row in rows[1:SHOWN]]
    return ", ".join([rows[0].place, *others])
