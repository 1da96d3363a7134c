"""What a cell says: yes, no, nothing, or the names of some labels. No other module decides that."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from modeling_onlstm_capsule.labels import sounds_neutral
from onlstm_capsule.configuration.corpus_spec import LabelRule
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.tables.columns import NOT_LABELLED
from onlstm_capsule.tables.rows import Row, as_text, is_empty

# Stands for a key that a JSON object leaves out.
OMITTED = object()
_SHARE = re.compile(r"0?[.,]\d+(e-\d+)?|\d([.,]\d+)?e-\d+")
_FLAGS = {
    **dict.fromkeys(("0", "false", "falso", "no"), 0),
    **dict.fromkeys(("1", "true", "vero", "yes", "sì", "si", "x"), 1),
}


def is_blank(cell: object) -> bool:
    """Tell whether a cell is empty, or is a key that its JSON object leaves out."""
    return cell is OMITTED or is_empty(cell)


def is_unlabelled(cell: object, neutral: str | None = None) -> bool:
    """Tell whether a cell holds the mark for not labelled, unless that is the harmless label."""
    return label_key(cell) == NOT_LABELLED != label_key(neutral)


def is_share(cell: object) -> bool:
    """Tell whether a cell holds the share of raters who said yes."""
    return _SHARE.fullmatch(label_key(cell)) is not None


def as_flag(cell: object) -> int | None:
    """Give 1 for a yes or a share of at least a half, 0 for a no or less, and otherwise None."""
    key = label_key(cell)
    return int(float(key.replace(",", ".")) >= 0.5) if is_share(key) else _FLAGS.get(key)


def read_flag(row: Row, column: str, cell: object) -> int | None:
    """Read a cell that must be a yes, a no, or the mark for not labelled, which gives None."""
    if (flag := as_flag(cell)) is None and not is_unlabelled(cell):
        raise InputError(f"{row.place}: {column} must be 0 or 1, got {as_text(cell)[:40]!r}.")
    return flag


class FlagColumns:
    """Reads columns of yes and no. A blank is a no only where its column has no other way."""

    def __init__(self, columns: Mapping[str, Sequence[object]], blank_is_unknown: bool) -> None:
        self.says_no = {name for name, cells in columns.items() if 0 in map(as_flag, cells)}
        self.has_blanks = {name for name, cells in columns.items() if any(map(is_empty, cells))}
        self.blank_row_is_unknown = blank_is_unknown or bool(self.says_no)

    def read(self, row: Row, cells: Mapping[str, object]) -> dict[str, int]:
        """Give the 0 or 1 of each of a row's cells that has one."""
        if self.blank_row_is_unknown and all(map(is_blank, cells.values())):
            return {}
        flags = {}
        for name, cell in cells.items():
            if not is_blank(cell):
                flags[name] = read_flag(row, name, cell)
            elif name not in self.says_no and not (cell is OMITTED and name in self.has_blanks):
                flags[name] = 0
        return {name: flag for name, flag in flags.items() if flag is not None}


def split_labels(cell: object) -> list[str]:
    """Give the labels in a list, or in a cell that parts them with bars, semicolons or commas."""
    parts = as_list(cell)
    parts = re.split("[|;,]", as_text(cell)) if parts is None else parts
    return [as_text(part).strip() for part in parts if not is_empty(part)]


def as_list(cell: object) -> list[object] | None:
    """Give the items of a cell that is a list, or is one written out as text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell if '"' in cell else cell.replace("'", '"'))
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):
        cell = cell["choices"]  # As Label Studio writes several.
    return cell if isinstance(cell, list) else None


def denied_label(name: str) -> str | None:
    """Give the label that a name such as not_hate denies, or "" for a word such as ok."""
    if not sounds_neutral(key := label_key(name)):
        return None
    denied = re.sub("^(not|non|no)[ _-]?", "", key)
    return "" if key in (denied, "none") or key.startswith("normal") else denied


def flag_by_rule(row: Row, cell: object, rule: LabelRule) -> int | None:
    """Read a public corpus's cell as its spec says. None is unknown."""
    if rule.column is None:
        return rule.always
    flags = {label_key(v): int(v in rule.positive) for v in (*rule.negative, *rule.positive)}
    is_unknown = is_empty(cell) or (key := label_key(cell)) in map(label_key, rule.unknown)
    if is_unknown or (is_unlabelled(cell) and NOT_LABELLED not in flags):
        return None
    if flags:
        if key not in flags:
            raise InputError(
                f"{row.place}: {rule.column} is {as_text(cell)[:40]!r}, which the spec lists "
                "under none of positive, negative and unknown."
            )
        return flags[key]
    if rule.positive_from is None and rule.negative_to is None:
        return read_flag(row, rule.column, cell)
    try:
        number = float(as_text(cell).replace(",", "."))
    except ValueError as error:
        raise InputError(f"{row.place}: {rule.column} must be a number.") from error
    if rule.positive_from is not None and number >= rule.positive_from:
        return 1
    if rule.negative_to is not None and number <= rule.negative_to:
        return 0
    # With one bound the rest are of the other kind, and between two they are unknown.
    return 0 if rule.negative_to is None else 1 if rule.positive_from is None else None
