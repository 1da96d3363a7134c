"""The one way from labelled tables to a matrix of yes, no and unknown."""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels import cells
from onlstm_capsule.labels.columns import find_label_columns
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.mapping import map_labels
from onlstm_capsule.labels.matrix import Annotation, LabelMatrix, YesNoColumn
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.schemas import Schema, Vocabulary, infer_schema
from onlstm_capsule.tables.columns import DECIDED_AT, LABELLED_BY, RANDOM, REVIEW_ORDER, SAMPLE
from onlstm_capsule.tables.rows import Row, as_text, keyed_cells, read_each

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelReader:
    """Reads labels as the user's options say.

    `neutral` is a file's word for harmless, `mapping` renames its labels, and `positive` names
    the label of a file with two classes. `multi_label` settles whether a cell may list several.
    """

    neutral: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    positive: str | None = None
    multi_label: bool | None = None

    def read(self, tables: Sequence[Sequence[Row]], rule: FlagRule | None = None) -> LabelMatrix:
        """Pool tables of any shapes. A label that the model of `rule` has takes its spelling."""
        harmful = list(rule.thresholds) if rule else []
        task = rule.task if rule else None
        vocabulary = Vocabulary(task, harmful, self.neutral, self.positive, self.multi_label)
        read: list[Annotation] = []
        schemas: list[Schema] = []
        unsettled, has_shares, is_neutral_used = [], False, self.neutral is None
        for rows in (map_labels(rows, self.mapping) for rows in tables if rows):
            columns = find_label_columns(rows, task)
            every_cell = [cell for column in columns.by_name.values() for cell in column]
            if columns.is_review_sheet and every_cell and all(map(cells.is_blank, every_cell)):
                logger.warning("%s: nobody has filled in this review sheet.", rows[0].place)
                continue
            schemas.append(schema := infer_schema(columns, rows[0], vocabulary))
            row_cells = [
                {k: column[i] for k, column in columns.by_name.items()} for i in range(len(rows))
            ]
            found = read_each(rows, schema.read, row_cells)
            read += found
            has_shares |= any(map(cells.is_share, every_cell))
            is_neutral_used |= bool(schema.words) and cells.as_flag(self.neutral) is not None
            if schema.is_unsettled:
                known = [one for one in found if one.flags]
                is_yes = [1 in one.flags.values() for one in known]
                (name,) = columns.by_name
                unsettled.append(YesNoColumn(name, [one.row for one in known], is_yes))
        labelled = [one for one in read if one.flags or one.harmless_as is not None]
        _report_gaps(tables, read, labelled, has_shares)
        words = {label_key(one.harmless_as) for one in labelled}
        known_words = {*words, *map(label_key, task.labels if task else ())}
        if not is_neutral_used and label_key(self.neutral) not in known_words:
            raise InputError(f"--neutral-label {self.neutral} is not one of the labels.")
        matrix = _matrix(_latest_decisions(labelled), harmful, vocabulary.has_classes)
        two = schemas[0].words if len({schema.words for schema in schemas}) == 1 else None
        return replace(
            matrix,
            harmless_name=two[0] if two else matrix.harmless_name,
            yes_name=two[1] if two else None,
            is_multi_label=any(schema.is_multi_label for schema in schemas),
            unlabelled=len(read) - len(labelled),
            has_shares=has_shares,
            unsettled=unsettled,
        )


def _report_gaps(
    tables: Sequence[Sequence[Row]],
    read: Sequence[Annotation],
    labelled: Sequence[Annotation],
    has_shares: bool,
) -> None:
    if not labelled:
        place = next((f"{rows[0].place}: " for rows in tables if rows), "")
        raise InputError(f"{place}no row is labelled.")
    if left_out := len(read) - len(labelled):
        first = next(one.row.place for one in read if not one.flags and one.harmless_as is None)
        logger.warning("Not labelled, and left out: %s of the rows, from %s.", left_out, first)
    if has_shares:
        logger.warning("Some labels are raters' shares. A share of 0.5 or more is positive.")


def _latest_decisions(annotations: Sequence[Annotation]) -> list[Annotation]:
    """A moderator may change their mind, and for each label the latest `decided_at` counts."""
    by_comment: dict[object, list[Annotation]] = defaultdict(list)
    for index, one in enumerate(annotations):
        is_timed = DECIDED_AT in keyed_cells(one.row)
        by_comment[(as_text(one.row.id), one.row.text) if is_timed else index].append(one)
    latest = []
    for first, *later in map(_in_time_order, by_comment.values()):
        for one in later:
            refines = one.is_rejection and one.harmless_as is None
            first = replace(one, flags=first.flags | one.flags) if refines else one
        latest.append(first)
    return latest


def _in_time_order(decisions: list[Annotation]) -> list[Annotation]:
    def file_of(one: Annotation) -> str:
        return one.row.place.rpartition(", ")[0]

    def when(one: Annotation) -> tuple[datetime, str]:
        time = datetime.fromisoformat(as_text(keyed_cells(one.row)[DECIDED_AT]).strip())
        return time if time.tzinfo else time.replace(tzinfo=UTC), file_of(one)

    try:
        return sorted(decisions, key=when) if len(decisions) > 1 else decisions
    except ValueError as error:
        # A file is written in the order of its decisions, so within one no time is needed.
        if len({*map(file_of, decisions)}) == 1:
            return decisions
        raise InputError(
            f"{decisions[0].row.place}: this comment was decided in several files, so its "
            f"{DECIDED_AT} must be a time such as 2027-01-31T10:00."
        ) from error


def _matrix(
    annotations: Sequence[Annotation], harmful: Sequence[str], exclusive: bool
) -> LabelMatrix:
    named = _commonest_spellings(name for one in annotations for name in one.flags)
    labels = {label_key(label): label for label in harmful}
    labels |= {key: name for key, name in named.items() if key not in labels}
    table = np.full((len(annotations), len(labels)), np.nan)
    places = {key: index for index, key in enumerate(labels)}
    for values, one in zip(table, annotations, strict=True):
        if one.harmless_as is not None or (exclusive and 1 in one.flags.values()):
            values[:] = 0
        for name, flag in one.flags.items():
            if flag is not None:
                values[places[label_key(name)]] = flag
    words = _commonest_spellings(one.harmless_as for one in annotations if one.harmless_as)
    return LabelMatrix(
        [one.row for one in annotations],
        list(labels.values()),
        table,
        np.array([one.is_rejection for one in annotations]),
        np.array([_is_fair(one.row) for one in annotations]),
        named=tuple(labels[key] for key in named),
        harmless_name=next(iter(words.values()), None),
    )


def _commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """By key. Among spellings that are as common as each other, lower case wins."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in Counter(names).items():
        key, spelling = label_key(name), " ".join(unicodedata.normalize("NFC", name).split())
        counts[key][spelling if spelling.casefold() == key else key] += count
    return {
        key: max((n, name) for name, n in spellings.items())[1] for key, spellings in counts.items()
    }


def _is_fair(row: Row) -> bool:
    """Only what a model held is ever approved, so feedback favours any other model."""
    row_cells = keyed_cells(row)
    if LABELLED_BY in row_cells:
        return label_key(row_cells.get(SAMPLE)) == RANDOM
    return REVIEW_ORDER not in row_cells and DECIDED_AT not in row_cells
