"""One row of an input file, and its gold label."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from onlstm_capsule.errors import InputError
from onlstm_capsule.tasks import Task


@dataclass(frozen=True)
class Row:
    """A text with its id. `place` names the file and line, for messages.

    `cells` holds the columns by lower-case name; `unnamed` holds the cells that follow the
    text in a file without a header.
    """

    id: str | int
    text: str
    place: str = ""
    cells: Mapping[str, object] = field(default_factory=dict)
    unnamed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            self.text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.place}: the text is not valid Unicode at character {error.start + 1}."
            ) from error


def gold_class(row: Row, task: Task) -> int:
    """The row's class, from the organisers' 0/1 columns or from a `label` column."""
    cells = {**dict(zip(task.columns, row.unnamed, strict=False)), **row.cells}
    missing = [column for column in task.columns if column not in cells]
    if "label" in cells and (missing or "label" in task.columns):
        return _named_class(row, cells["label"], task)
    if missing:
        raise InputError(
            f"{row.place}: no gold label. This model needs the column "
            f"{' and '.join(missing)}, or a label column with one of {', '.join(task.labels)}."
        )
    values = tuple(_flag(row, column, cells[column]) for column in task.columns)
    classes = list(zip(*task.columns.values(), strict=True))
    if values not in classes:
        found = ", ".join(f"{c}={v}" for c, v in zip(task.columns, values, strict=True))
        raise InputError(f"{row.place}: no class has {found}. Is this file for another task?")
    return classes.index(values)


def _plain(value: object) -> str:
    # Spreadsheets and pandas write whole numbers as 1.0.
    return str(value).strip().casefold().removesuffix(".0")


def _flag(row: Row, column: str, value: object) -> int:
    flags = {"0": 0, "1": 1, "false": 0, "true": 1}
    if _plain(value) not in flags:
        raise InputError(f"{row.place}: {column} must be 0 or 1, got {str(value)[:40]!r}.")
    return flags[_plain(value)]


def _named_class(row: Row, value: object, task: Task) -> int:
    classes = {str(index): index for index in range(len(task.labels))}
    classes |= {_plain(label): index for index, label in enumerate(task.labels)}
    if _plain(value) not in classes:
        raise InputError(
            f"{row.place}: the label {str(value)[:40]!r} is not one of {', '.join(task.labels)}."
        )
    return classes[_plain(value)]
