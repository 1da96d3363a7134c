"""A corpus from a user's own table, whose labels can be anything."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.configuration.corpus_spec import OWN_TABLE
from onlstm_capsule.configuration.schema import CUSTOM, DataSettings
from onlstm_capsule.corpora.examples import Corpus, Example, label_counts
from onlstm_capsule.corpora.hub_datasets import is_dataset, read_as_tables
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matching import gold_labels, infer_task
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.tables.columns import ReadOptions, only_usual_column
from onlstm_capsule.tables.pooling import read_tables
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, keyed_cells, read_each

logger = logging.getLogger(__name__)

SHOWN = 3
_PARTS = {
    "train": "train training addestramento",
    "validation": "validation valid val dev eval validazione",
    "test": "test testing prova",
}
_PART_NAMED = {name: part for part, names in _PARTS.items() for name in names.split()}


def load_custom(settings: DataSettings, files: Sequence[str | Path]) -> Corpus:
    """Pool a user's tables into a corpus, with the task that their labels set."""
    if not files:
        raise InputError("Give your table of texts and labels with --data FILE.")
    options = ReadOptions(
        settings.text_column,
        settings.id_column,
        settings.label_columns or (),
        settings.encoding or "utf-8",
        settings.sheet,
    )
    data, (tables, apart) = ", ".join(map(str, files)), _read_tables(files, settings, options)
    mapping = settings.label_map or {}
    reader = LabelReader(settings.neutral_label, mapping, multi_label=settings.multi_label)
    task, gold = infer_task(matrix := reader.read(tables), settings.multi_label)
    rows, rule = (
        matrix.rows,
        FlagRule.choose(task, Scorer("sigmoid" if task.multi_label else "softmax")),
    )
    _describe(data, rows, examples := _examples(rows, gold), task)
    parts = _parts(rows)
    sets = {
        part: [
            example for example, row_part in zip(examples, parts, strict=True) if row_part == part
        ]
        for part in _PARTS
    }
    for part, part_rows in apart.items():
        if sets[part]:
            raise InputError(f"{data} has {part} rows in its split column, and others are given.")
        labelled = reader.read([part_rows], rule)
        sets[part] = _examples(labelled.rows, gold_labels(labelled, rule))
    training, validation, test = sets.values()
    if validation or test:
        logger.info(
            "There are %d training, %d validation and %d test rows.", *map(len, sets.values())
        )
        groups = {example.group for example in training}
        if repeats := sum(example.group in groups for example in (*validation, *test)):
            logger.warning("%d validation or test rows repeat a training text.", repeats)
    learnt = [row for row, part in zip(rows, parts, strict=True) if part == "train"]
    _refuse_rare_labels(learnt or rows[:1], training, task, 1 if validation else settings.folds)
    tests = {"test": test} if test and settings.score_test else {}
    return Corpus(
        task, training, tests, validation, credits={CUSTOM: OWN_TABLE}, unsettled=matrix.unsettled
    )


def _read_tables(
    files: Sequence[str | Path], settings: DataSettings, options: ReadOptions
) -> tuple[list[list[Row]], dict[str, list[Row]]]:
    """The main tables, and those that only validate or test."""
    tables: dict[str, list[Row]] = {}
    data, main = files[0], []
    # A mistyped file such as data/rows.csv has the form of a Hub id too.
    if (
        len(files) == 1
        and is_dataset(data)
        and (Path(data).is_dir() or not Path(data).suffix[1:].isalpha())
    ):
        for name, rows in read_as_tables(str(data), options).items():
            if (part := _PART_NAMED.get(label_key(name))) and part not in tables:
                tables[part] = rows
            else:
                logger.warning("The split %s of %s is not used.", name, data)
    else:
        main = read_tables(files, options)
    for part, file in (("validation", settings.validation_file), ("test", settings.test_file)):
        if file:
            tables[part] = read_rows(file, options)
            if not tables[part]:
                raise InputError(f"{file} holds no rows.")
    if not settings.score_test:
        tables.pop("test", None)
    if not any(main := main or [tables.pop("train", [])]):
        raise InputError(f"{data} holds no rows to train on.")
    return main, tables


def _examples(rows: Sequence[Row], gold: Sequence[Gold]) -> list[Example]:
    pairs = zip(rows, gold, strict=True)
    return [Example(str(row.id), row.text, label, repeat_group(row.text)) for row, label in pairs]


def _parts(rows: Sequence[Row]) -> list[str]:
    """Each row's part, as a column named split says."""

    def part(row: Row) -> str:
        column = only_usual_column(keyed_cells(row), "split", row.place)
        if column is None or column in row.label_columns:
            return "train"
        if (name := label_key(keyed_cells(row).get(column))) not in _PART_NAMED:
            raise InputError(
                f"{row.place}: {column} must be train, validation or test, got {name[:40]!r}. "
                "If the column means something else, rename it."
            )
        return _PART_NAMED[name]

    return read_each(rows, part)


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
