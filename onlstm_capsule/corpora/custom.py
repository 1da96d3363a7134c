"""A corpus from a user's own table, whose labels can be anything."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM, DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts, repeat_group
from onlstm_capsule.corpora.own_labels import label_rows
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import labels as cells
from onlstm_capsule.tables.columns import ReadOptions, only_usual_column
from onlstm_capsule.tables.labels import label_key, read_labelled
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tasks import Task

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
    task, rows, gold = label_rows(rows, settings.neutral_label, settings.multi_label)
    examples = [
        Example(str(row.id), row.text, label, repeat_group(row.text))
        for row, label in zip(rows, gold, strict=True)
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
