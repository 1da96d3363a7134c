"""The table that `label` writes."""

import itertools
import logging
import random
from collections import Counter
from pathlib import Path

from onlstm_capsule.adapting.review import most_worth_labelling, write_sheet
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import load_with_file_neutral
from onlstm_capsule.labelling.answers import FILTERED, LABELLED, OUTCOMES
from onlstm_capsule.labelling.asking import ask_all
from onlstm_capsule.labelling.teacher import Teacher
from onlstm_capsule.models.model import Model
from onlstm_capsule.tables.columns import LABELLED_BY, NOT_LABELLED, RANDOM, REVIEW_ORDER, SAMPLE
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)

CHOSEN = "chosen"


def sample(model: Model, rows: list[Row], count: int) -> list[tuple[Row, str]]:
    """Pick the rows to label: half by lot, to judge by, and then half by the model's scores."""
    rows = random.Random(0).sample(rows, len(rows))
    lot = len(rows) if count >= len(rows) else (count + 1) // 2
    picked = [(row, RANDOM) for row in rows[:lot]]
    if lot < min(count, len(rows)):
        chosen = most_worth_labelling(load_with_file_neutral(model, None), rows[lot:], count - lot)
        picked += [(row, CHOSEN) for row in chosen]
    return picked


def label_into(
    output: Path, teacher: Teacher, picked: list[tuple[Row, str]], concurrency: int
) -> None:
    """Ask about the picked rows, and write the table. A run that labels nothing is an error."""
    # Hidden, so that a shell's * gives `adapt` only the tables.
    journal = output.with_name(f".{output.name}.answers")
    answers = ask_all(teacher, [row.text for row, _ in picked], journal, concurrency)
    counts = Counter(answer.outcome for answer in answers)
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)
    fault = next((f"The first fault was {answer.fault}." for answer in answers if answer.fault), "")
    pairs = zip(picked, answers, strict=True)
    if blocked := [row for (row, _), answer in pairs if answer.outcome == FILTERED]:
        _list_for_a_person(blocked, output)
    if not counts[LABELLED]:
        raise InputError(f"{teacher.name} labelled nothing: {tally}. {fault}".strip())
    records = [
        {
            "id": row.id,
            "text": row.text,
            **{
                k: int(answer.flags[k] if answer.flags else NOT_LABELLED)
                for k in teacher.policy.labels
            },
            SAMPLE: way,
            LABELLED_BY: teacher.name,
        }
        for (row, way), answer in zip(picked, answers, strict=True)
    ]
    write_sheet(records, output)
    logger.info(
        "Wrote %d model-labelled rows to %s: %s. This run used %s tokens.",
        len(records),
        output,
        tally,
        f"{sum(answer.tokens for answer in answers):,}",
    )
    if fault:
        logger.warning("%s To ask about such rows again, add --overwrite.", fault)


def _list_for_a_person(blocked: list[Row], output: Path) -> None:
    """It is a review sheet, under a new name each time, since someone may have filled one in."""
    paths = (output.with_stem(f"{output.stem}-blocked-{n}") for n in itertools.count(1))
    sheet = next(path for path in paths if not path.exists())
    records = [
        {"id": row.id, "text": row.text, "label": "", REVIEW_ORDER: number}
        for number, row in enumerate(blocked, start=1)
    ]
    write_sheet(records, sheet)
    logger.warning(
        "The provider's filter blocked %d comments, so the worst ones are probably those left "
        "unlabelled. Have a person label them in %s, and give that to adapt too.",
        len(blocked),
        sheet,
    )
