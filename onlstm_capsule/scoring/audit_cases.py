"""The three kinds of file that can be audited: HateCheck, AMI's templates, and a user's own."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.corpora.terms import TEMPLATES_FILE, Terms, plain
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file, name_matches
from onlstm_capsule.labels.cells import split_labels
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.tables.columns import ReadOptions, column_key, list_columns, only_usual_column
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, keyed_cells

logger = logging.getLogger(__name__)

MAX_GROUPS = 200
REAL_TWEETS_FILE = "AMI2020_test_raw_gold*.tsv"
_HATECHECK_COLUMNS = {"functionality", "label_gold", "target_ident"}

Kind = Literal["hatecheck", "templates", "own"]


@dataclass(frozen=True)
class Cases:
    """The rows of an audit.

    `groups` and `functionalities` give each name's rows, as a mask.

    `left_out` counts the template sentences that a model may have been trained on. `real_rows`
    are the real tweets that make up the other half of AMI's subtask B score.
    """

    kind: Kind
    rows: list[Row]
    groups: dict[str, NDArray[np.bool_]]
    functionalities: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    left_out: int = 0
    real_rows: list[Row] = field(default_factory=list)

    def only(self, kept: NDArray[np.bool_]) -> "Cases":
        """Keep the rows that the mask marks."""
        groups = {name: mask[kept] for name, mask in self.groups.items()}
        return replace(self, rows=list(compress(self.rows, kept)), groups=groups)


def read_cases(
    file: str | Path,
    options: ReadOptions | None = None,
    group_column: str | None = None,
    terms: str | Path | None = None,
) -> Cases:
    """Read an audit's rows, and find the groups that each is about.

    HateCheck is known by its columns, and AMI's templates by the file's name.
    """
    if group_column is not None and terms is not None:
        raise InputError("Give either --group-column or --terms, not both.")
    if not (rows := read_rows(file, options)):
        raise InputError(f"{file} holds no rows.")
    listed = None if terms is None else Terms.read(terms)
    if listed and len(listed.terms) > MAX_GROUPS:
        raise InputError(f"{terms} has {len(listed.terms):,} terms. The limit is {MAX_GROUPS}.")
    if name_matches(Path(file), TEMPLATES_FILE) and group_column is None:
        return _template_cases(Path(file), rows, listed or Terms.beside(Path(file)))
    if not keyed_cells(rows[0]).keys() >= _HATECHECK_COLUMNS:
        return Cases("own", rows, _groups(rows, group_column, listed))
    groups = _groups(rows, group_column or "target_ident", listed)
    return Cases("hatecheck", rows, groups, _groups(rows, "functionality", None))


def _template_cases(file: Path, rows: list[Row], terms: Terms) -> Cases:
    if not (held_out := [row for row in rows if terms.is_held_out(row.text)]):
        raise InputError(f"{file} holds none of the sentences that are held out from training.")
    real = find_file(file.parent, REAL_TWEETS_FILE)
    return Cases(
        "templates",
        held_out,
        _groups(held_out, None, terms),
        left_out=len(rows) - len(held_out),
        real_rows=read_rows(real) if real else [],
    )


def _groups(rows: list[Row], column: str | None, terms: Terms | None) -> dict[str, NDArray]:
    if terms:
        by_row: list[Sequence[str]] = [terms.found_in(row.text) for row in rows]
        source = "the terms"
        if unseen := sorted({*terms.terms}.difference(*by_row)):
            logger.warning("No text holds the term %s.", " or ".join(map(repr, unseen)))
    else:
        key = _group_key(rows, column)
        by_row = [split_labels(keyed_cells(row).get(key)) for row in rows]
        source = f"the column {key!r}"
    spellings: dict[str, str] = {}
    members: dict[str, list[int]] = {}
    for index, names in enumerate(by_row):
        for name in names:
            spelt = spellings.setdefault(label_key(plain(name)), name)
            members.setdefault(spelt, []).append(index)
        if len(members) > MAX_GROUPS:
            raise InputError(f"{rows[index].place}: {source} has more than {MAX_GROUPS} groups.")
    if not members:
        raise InputError(f"No row is in any group, going by {source}.")
    everyone = np.arange(len(rows))
    return {name: np.isin(everyone, members[name]) for name in sorted(members, key=plain)}


def _group_key(rows: list[Row], column: str | None) -> str:
    # A line of JSON may leave out the key where it has no group.
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    keys = list(dict.fromkeys(map(column_key, names)))
    if column is None:
        if key := only_usual_column(keys, "group", rows[0].place):
            return key
        cause = "No column is named group, gruppo or the like. Give --group-column or --terms."
    elif column_key(column) in keys:
        return column_key(column)
    else:
        cause = f"No column is named {column!r}."
    raise InputError(f"{cause} {list_columns(names)}")
