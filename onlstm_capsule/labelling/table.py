"""The table that `label` writes."""

import logging
import random
from collections import Counter
from pathlib import Path

from onlstm_capsule.adapting.features import load_for
from onlstm_capsule.adapting.review import most_worth_labelling, write_sheet
from onlstm_capsule.labelling.asking import ask_all
from onlstm_capsule.labelling.teacher import BAD, LABELLED, REFUSED, Teacher
from onlstm_capsule.labels.cells import NOT_LABELLED
from onlstm_capsule.models.model import Model
from onlstm_capsule.tables.columns import LABELLED_BY, RANDOM, SAMPLE
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)

CHOSEN = "chosen"


def sample(model: Model, rows: list[Row], count: int) -> list[tuple[Row, str]]:
    """Half by lot, to judge by. They are drawn first, so that the choice leaves no gap in them."""
    rows = random.Random(0).sample(rows, len(rows))
    lot = len(rows) if count >= len(rows) else (count + 1) // 2
    picked = [(row, RANDOM) for row in rows[:lot]]
    if lot < min(count, len(rows)):
        chosen = most_worth_labelling(load_for(model, None), rows[lot:], count - lot)
        picked += [(row, CHOSEN) for row in chosen]
    return picked


def label_into(
    output: Path, teacher: Teacher, picked: list[tuple[Row, str]], concurrency: int
) -> None:
    # Hidden, so that a shell's * gives `adapt` only the tables.
    journal = output.with_name(f".{output.name}.answers")
    answers = ask_all(teacher, [row.text for row, _ in picked], journal, concurrency)
    records = [
        {
            "id": row.id,
            "text": row.text,
            **{k: int(own.flags[k] if own.flags else NOT_LABELLED) for k in teacher.policy.labels},
            SAMPLE: way,
            LABELLED_BY: teacher.name,
        }
        for (row, way), own in zip(picked, answers, strict=True)
    ]
    write_sheet(records, output)
    counts = Counter(answer.outcome for answer in answers)
    logger.info(
        "Wrote %d model-labelled rows to %s: %s. This run used %s tokens.",
        len(records),
        output,
        ", ".join(f"{counts[outcome]} {outcome}" for outcome in (LABELLED, REFUSED, BAD)),
        f"{sum(answer.tokens for answer in answers):,}",
    )
    if fault := next((answer.fault for answer in answers if answer.fault), None):
        logger.warning("The first request that the server turned down got %s.", fault)
