"""A site's labelled files, read and checked for learning from."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.labels.names import label_key, nearest_label, no_neutral_label
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.schemas import UNNAMED_LABEL
from onlstm_capsule.scoring.direction import check_directions
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.pooling import read_tables

logger = logging.getLogger(__name__)

MAX_ROWS = 20_000
FEWEST_OF_EACH_KIND = 3


def read_site_labels(
    files: Sequence[str | Path], classifier: Classifier, options: ReadOptions, reader: LabelReader
) -> LabelMatrix:
    """Pool the files, and keep the labels that can be learnt from them."""
    matrix = reader.read(read_tables(files, options), classifier.rule)
    if len(matrix.rows) > MAX_ROWS:
        raise InputError(
            f"These are {len(matrix.rows):,} labelled rows, and the limit is {MAX_ROWS:,}. "
            "With so many, use train custom --from."
        )
    _refuse_near_misses(matrix, classifier.labels, reader)
    if {*matrix.named} - {*classifier.labels} and (matrix.table == 1).any(axis=1).all():
        raise no_neutral_label("The files' labels", sorted(map(label_key, matrix.named)))
    check_directions(matrix.unsettled, classifier)
    if UNNAMED_LABEL in matrix.named and UNNAMED_LABEL not in classifier.labels:
        logger.info("A yes becomes the label %s. To name another, pass --positive.", UNNAMED_LABEL)
    return _learnable(matrix.only_labels(matrix.is_known), classifier.labels)


def _learnable(matrix: LabelMatrix, known: Sequence[str]) -> LabelMatrix:
    yes, no = ((matrix.table == flag).sum(axis=0) for flag in (1, 0))
    enough = (np.minimum(yes, no) >= FEWEST_OF_EACH_KIND) | np.isin(matrix.labels, known)
    reasons = [
        f"{label} has {yes[index]} rows with it and {no[index]} without, "
        f"and a new label needs {FEWEST_OF_EACH_KIND} of each."
        for index, label in enumerate(matrix.labels)
        if not enough[index]
    ]
    if reasons and not yes[enough].any():
        raise InputError(" ".join(reasons))
    for reason in reasons:
        logger.warning("%s It is left out.", reason)
    return matrix.only_labels(enough)


def _refuse_near_misses(matrix: LabelMatrix, labels: Sequence[str], reader: LabelReader) -> None:
    """A slip would become a label of its own. The names that an option gives are no slips."""
    meant = (*labels, reader.neutral or "ok", *reader.mapping.values(), reader.positive or "")
    known, having = [*map(label_key, meant)], matrix.table == 1
    for index in np.argsort(-having.sum(axis=0), kind="stable"):
        key = label_key(matrix.labels[index])
        if key not in known and (nearest := nearest_label(key, known)):
            raise InputError(
                f"{matrix.rows[having[:, index].argmax()].place}: the label {key[:40]!r} is nearly "
                f"{nearest!r}. Correct it, or pass --map '{key[:40]}={nearest}'. "
                "If it is another label, map it to itself."
            )
        known.append(key)
