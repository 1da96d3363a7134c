"""Which column holds the text, the id and the labels, and which row is the header."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from onlstm_capsule.errors import InputError

MAX_TITLE_ROWS = 20
# These columns mark the tables that `serve --feedback`, `review` and `label` write.
DECIDED_AT, REVIEW_ORDER, LABELLED_BY = "decided_at", "review_order", "labelled_by_model"
LABELS_BEHIND = "labels_behind"
# What those tables hold in the place of a label that is unknown.
NOT_LABELLED = "-1"
FEEDBACK_COLUMNS = ("id", "text", "community", DECIDED_AT, "score", "model_digest", LABELS_BEHIND)
# The column that says how `label` came to a row, and its word for one that was drawn by lot.
SAMPLE, RANDOM = "sample", "random"

_USUAL_NAMES = {
    "text": "text, texts, comment, comments, comment text, message, content, body, tweet, "
    "tweet text, full text, sentence, post, testo, testi, commento, commenti, testo commento, "
    "live chat text, testo del commento, messaggio, messaggi, contenuto, frase",
    "id": "id, identifier, comment id, tweet id, message id, identificativo, codice, id commento, "
    "id messaggio",
    "label": "label, labels, class, category, categories, etichetta, etichette, classe, "
    "categoria, categorie, giudizio, esito",
    "split": "split, partition, partizione, suddivisione",
    "group": "group, groups, target group, identity, gruppo, gruppi, identità",
}
# HateCheck's name for the text. It counts only where no column has a usual one.
_SPARE_TEXT_NAME = "test_case"
USUAL_NAMES = {role: names.split(", ") for role, names in _USUAL_NAMES.items()}


class NoSuchColumn(InputError):
    """A table lacks the `column` that an option names."""

    def __init__(self, column: str, place: str, names: Sequence[object]) -> None:
        super().__init__(f"{place}: no column is named {column!r}. {list_columns(names)}")
        self.column = column


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. A column that is not named here is found by its usual names."""

    text_column: str | None = None
    id_column: str | None = None
    label_columns: Sequence[str] = ()
    encoding: str = "utf-8"
    sheet: str | None = None


@dataclass(frozen=True)
class Columns:
    """The keys of the columns that have a role. `labels` holds only those that the user named."""

    text: str
    id: str | None
    labels: tuple[str, ...]


def column_key(name: object) -> str:
    """Normalise a name's letter case and stray spaces."""
    return "" if name is None else _key(str(name))


# Every row asks for the same few names.
@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    # macOS spells an accented letter with two characters, and Windows with one.
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def usual_columns(keys: Iterable[str], role: str) -> list[str]:
    """List the keys that are usual names for a role, such as the text's."""
    keys = list(keys)
    usual = [key for key in keys if re.sub(r"[\s_-]+", " ", key) in USUAL_NAMES[role]]
    return usual or [key for key in keys if (role, key) == ("text", _SPARE_TEXT_NAME)]


def header_rank(cells: Sequence[object], options: ReadOptions) -> int:
    """Count how many of text, id and label these cells name, or 0 if they are no header."""
    keys = [column_key(cell) for cell in cells]
    named = {"text": [options.text_column], "id": [options.id_column]}
    found = [
        role
        for role, names in (named | {"label": list(options.label_columns)}).items()
        if usual_columns(keys, role) or any(name and column_key(name) in keys for name in names)
    ]
    # After a number, a lone "commento" is someone's text.
    return 0 if "text" not in found or (len(found) == 1 and keys[0].isdigit()) else len(found)


def find_columns(names: Sequence[object], options: ReadOptions, place: str) -> Columns:
    """Decide which columns hold the text, the id and the labels that the user named."""
    keys = [key for key in map(column_key, names) if key]
    if len(set(keys)) < len(keys):
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise InputError(f"{place}: two columns are named {repeated!r}, in some letter case.")

    def given(name: str) -> str:
        if column_key(name) not in keys:
            raise NoSuchColumn(name, place, names)
        return column_key(name)

    labels = tuple(dict.fromkeys(map(given, options.label_columns)))
    if options.id_column:
        row_id: str | None = given(options.id_column)
    else:
        row_id = "id" if "id" in keys else only_usual_column(keys, "id", place)
    free = [key for key in keys if key not in (row_id, *labels)]
    text = given(options.text_column) if options.text_column else None
    if (text := text or only_usual_column(free, "text", place)) is None:
        raise no_text_column(place, names, options)
    return Columns(text, row_id, labels)


def only_usual_column(keys: Iterable[str], role: str, place: str) -> str | None:
    """Find the one column with a usual name for a role. Several are an error."""
    found = usual_columns(keys, role)
    if role == "text" and role in found:
        return role
    if len(found) > 1:
        raise InputError(
            f"{place}: the {role} could be in the column {' or '.join(map(repr, found))}. "
            f"Choose with --{role}-column."
        )
    return found[0] if found else None


def no_text_column(place: str, names: Sequence[object], options: ReadOptions) -> InputError:
    """Make the error for a table in which the text was not found."""
    if options.text_column:
        return NoSuchColumn(options.text_column, place, names)
    cause = "no column is named text, testo, commento or the like. "
    cause += "Give its name or, without a header, its number with --text-column."
    return InputError(f"{place}: {cause} {list_columns(names)}")


def list_columns(names: Sequence[object]) -> str:
    """Spell a table's columns for a message."""
    shown = [repr(str(name)[:40]) for name in names if column_key(name)]
    return f"Found: {', '.join(shown[:20]) or 'nothing'}."


def numbered_columns(options: ReadOptions) -> bool:
    """Tell whether the user counts the columns from 1, as for a file without a header."""
    return (options.text_column or "").strip().isdecimal()


def is_scored(keys: Iterable[str]) -> bool:
    """Tell whether `predict` wrote these columns, so that `label` is a model's."""
    keys = list(keys)
    scores = sum(key.startswith("score_") for key in keys) + ("labels" in keys)
    return "label" in keys and (scores > 1 or "scores" in keys or "input_label" in keys)


def is_ours(keys: Sequence[str]) -> bool:
    """Tell whether one of our commands wrote a table with these columns."""
    return is_scored(keys) or not {DECIDED_AT, REVIEW_ORDER, LABELLED_BY}.isdisjoint(keys)
