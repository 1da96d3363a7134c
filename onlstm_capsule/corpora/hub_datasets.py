"""A corpus that comes as a `datasets` dataset, from the Hub or from a folder."""

import json
import logging
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matching import gold_labels
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import Task
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)

TEXT_COLUMNS = ("full_text", "text")
# `datasets` calls a file named dev the validation split, unless the dataset's card names it.
TRAINING_SPLITS = ("train", "dev", "validation")
_SAVED_TO_DISK = "dataset_dict.json"


def is_dataset(data: str | Path) -> bool:
    """Tell whether `data` is a folder that `datasets` wrote, or has the form of a Hub id."""
    if (folder := Path(data)).exists():
        return (folder / _SAVED_TO_DISK).is_file() or any(folder.rglob("*.parquet"))
    return re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(data)) is not None


def _load(name: str) -> Any:
    load = datasets.load_from_disk if Path(name, _SAVED_TO_DISK).exists() else datasets.load_dataset
    try:
        return load(name)
    except Exception as error:  # Its failures share no narrower class.
        raise InputError(
            f"{name} is neither a corpus's files nor a dataset that loads ({first_line(error)})."
        ) from error


def read_as_tables(name: str, options: ReadOptions) -> dict[str, list[Row]]:
    """Read each split's rows as a user's file is read, with its classes by name."""
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "split.jsonl")
        for title, split in _load(name).items():
            records = ({k: _named(v, split.features[k]) for k, v in row.items()} for row in split)
            file.write_text("\n".join(json.dumps(record, default=str) for record in records))
            source = f"{name}, split {title}"
            try:
                rows = read_rows(file, options)
            except InputError as error:
                raise InputError(str(error).replace(str(file), source)) from error
            tables[title] = [replace(r, place=r.place.replace(str(file), source)) for r in rows]
    return tables


def _named(value: Any, feature: Any) -> Any:
    if isinstance(value, list):
        return [_named(item, getattr(feature, "feature", None)) for item in value]
    is_class = isinstance(feature, datasets.ClassLabel) and value is not None and value >= 0
    return feature.int2str(value) if is_class else value


def read_dataset(name: str, task: Task, with_tests: bool) -> Corpus:
    """Read a shared task's corpus from a dataset's splits."""
    splits = _load(name)
    training = next((split for split in TRAINING_SPLITS if split in splits), None)
    if training is None:
        raise InputError(f"{name} has no split named train or dev, only {', '.join(splits)}.")
    # A split's name ends up in a file's name.
    tests = [split for split in splits if with_tests and re.fullmatch(r"test\w*", split)]
    if unused := [split for split in splits if split != training and not split.startswith("test")]:
        logger.warning("The splits %s of %s are not used.", ", ".join(unused), name)
    return Corpus(
        task,
        _read_split(splits[training], f"{name}, split {training}", task),
        {split: _read_split(splits[split], f"{name}, split {split}", task) for split in tests},
    )


def _read_split(split: Any, source: str, task: Task) -> list[Example]:
    columns = [name.strip().casefold() for name in split.column_names]
    text_column = next((name for name in TEXT_COLUMNS if name in columns), None)
    if text_column is None or not {*task.columns} <= {*columns}:
        raise InputError(
            f"{source}: expected the columns full_text (or text) and {', '.join(task.columns)}, "
            f"found {', '.join(split.column_names)}."
        )
    if len(split) == 0:
        raise InputError(f"{source} holds no rows.")
    rows = []
    for number, record in enumerate(split, start=1):
        cells, place = dict(zip(columns, record.values(), strict=True)), f"{source}, row {number}"
        if not isinstance(cells[text_column], str):
            raise InputError(f"{place}: {text_column} holds no text.")
        rows.append(Row(str(cells.get("id", number)), cells[text_column], place, cells))
    logger.info("Read %s rows from %s", f"{len(rows):,}", source)
    matrix = LabelReader().read([rows], rule := FlagRule.choose(task, Scorer()))
    pairs = zip(matrix.rows, gold_labels(matrix, rule), strict=True)
    return [Example(str(row.id), row.text, gold, repeat_group(row.text)) for row, gold in pairs]
