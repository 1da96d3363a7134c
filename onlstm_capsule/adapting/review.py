"""The sheets that `review` writes."""

import logging
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import Any

from onlstm_capsule.adapting import choosing
from onlstm_capsule.adapting.bundled import anchor_texts
from onlstm_capsule.adapting.features import extract, own_scores
from onlstm_capsule.adapting.policy import out_of_fold_scores
from onlstm_capsule.adapting.sheet import dress_sheet
from onlstm_capsule.adapting.site_labels import read_site_labels
from onlstm_capsule.addresses import distinct_comment
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import replacing_path
from onlstm_capsule.inference.classifier import Classifier, load_with_file_neutral
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.trained_texts import read_digests, was_learnt
from onlstm_capsule.tables.columns import (
    DECIDED_AT,
    REVIEW_ORDER,
    ReadOptions,
    column_key,
    usual_columns,
)
from onlstm_capsule.tables.reader import open_table
from onlstm_capsule.tables.rows import Row, as_text
from onlstm_capsule.tables.writers import WRITERS, Column

logger = logging.getLogger(__name__)

MAX_POOL_ROWS = 200_000
SAMPLE_ROWS = 5000

Record = dict[str, Any]


def new_rows(model: Model, files: Sequence[str], options: ReadOptions) -> list[Row]:
    """Read the files' distinct texts, without those that the model has learnt."""
    rows: list[Row] = []
    for file in files:
        with open_table(file, options) as table:
            rows += islice(table, MAX_POOL_ROWS + 1 - len(rows))
    file = ", ".join(files)
    if len(rows) > MAX_POOL_ROWS:
        raise InputError(f"{file} has over {MAX_POOL_ROWS:,} rows. Give a sample of it.")
    if (learnt := read_digests(model)) is not None:
        is_new = ~was_learnt([row.text for row in rows], learnt)
        logger.info("%d rows are left out, since the model has learnt them.", (~is_new).sum())
        rows = list(compress(rows, is_new))
    rows = list(
        {distinct_comment(row.text): row for row in reversed(rows) if row.text.strip()}.values()
    )
    if not rows:
        raise InputError(f"{file} holds no text to review.")
    return rows


def most_worth_labelling(classifier: Classifier, rows: list[Row], count: int) -> list[Row]:
    """Pick the rows whose labels would teach the model most."""
    if len(rows) > (most := max(SAMPLE_ROWS, min(5 * count, 10_000), 2 * count)):
        logger.info("Choosing among %s random rows of %s.", f"{most:,}", f"{len(rows):,}")
        rows = random.Random(0).sample(rows, most)
    texts = [row.text for row in rows]
    features = extract(classifier, texts)
    chosen = choosing.choose_next(texts, features[-1], own_scores(features, classifier), count)
    if len(chosen) < count:
        logger.warning("Only %d rows are new and unlike each other.", len(chosen))
    return [rows[index] for index in chosen]


def next_rows(classifier: Classifier, rows: list[Row], count: int) -> list[Record]:
    """Make the rows of a review sheet.

    The model's own answer is left out, so that it cannot sway the moderator.
    """
    return [
        {"id": row.id, "text": row.text, "label": None, **_context(row), REVIEW_ORDER: order}
        for order, row in enumerate(most_worth_labelling(classifier, rows, count), start=1)
    ]


def _context(row: Row) -> Record:
    """Its other columns. One that could pass for the id, the text or the label is renamed."""

    def has_role(key: str) -> bool:
        return key.startswith("input_label") or any(
            usual_columns([key], role) for role in ("id", "text", "label", "split")
        )

    return {
        f"earlier_{name}" if has_role(key) else name: cell
        for name, cell in row.cells.items()
        if not (key := column_key(name)).startswith(("score_", "scores", REVIEW_ORDER, DECIDED_AT))
        and not (key == "id" and as_text(cell) == str(row.id))
        and cell != row.text
    }


def doubtful_rows(
    model: Model, files: Sequence[str], count: int, options: ReadOptions, reader: LabelReader
) -> list[Record]:
    """List the `count` labelled rows whose labels a fit on the others finds least likely."""
    classifier = load_with_file_neutral(model, reader.neutral)
    decisions = read_site_labels(files, classifier, options, reader)
    features = extract(classifier, [row.text for row in decisions.rows])
    scores = out_of_fold_scores(
        classifier, features, decisions, extract(classifier, anchor_texts())
    )
    found = choosing.choose_doubtful(decisions.table, scores, count)
    return [
        {
            "id": (row := decisions.rows[index]).id,
            **({"source": row.place} if len(files) > 1 else {}),
            **{name: cell for name, cell in row.cells.items() if column_key(name) != "id"},
            "suggestion": f"{'not ' * int(decisions.table[index, label])}{decisions.labels[label]}",
            "doubt": round(doubt, 4),
            REVIEW_ORDER: order,
        }
        for order, (index, label, doubt) in enumerate(found, start=1)
    ]


def write_sheet(
    records: Sequence[Mapping[str, Any]], output: Path, choices: Sequence[str] = ()
) -> None:
    """Write a sheet in the format that its suffix names.

    A workbook offers the `choices` in its label column.
    """
    columns: dict[str, Column] = defaultdict(Column)
    for name, cell in (pair for record in records for pair in record.items()):
        columns[name].add(cell)
    with replacing_path(output) as partial:
        suffix = output.suffix.casefold()
        with partial.open("wb") as stream, WRITERS[suffix](stream, columns, True) as write:
            write(records)
        if suffix == ".xlsx":
            dress_sheet(partial, choices)
