"""Arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from onlstm_capsule.errors import InputError

if TYPE_CHECKING:
    from onlstm_capsule.labels.flagging import Overrides
    from onlstm_capsule.labels.reader import LabelReader

_READING = "Reading the file"

Model = Annotated[
    str,
    typer.Argument(help="A ready model such as moderation-ensemble, a folder or a Hub id."),
]
First = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="A faster model that clears harmless texts, and joins MODEL on the rest.",
    ),
]
Recipe = Annotated[str, typer.Argument(help="A recipe's name, or a YAML file.")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in training.epochs=2."),
]
Data = Annotated[
    str | None, typer.Option(help="Your table, the organisers' folder, or a Hub dataset's id.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")]
TextColumn = Annotated[
    str | None,
    typer.Option(
        help="The column of the texts: its name, number or dotted path.", rich_help_panel=_READING
    ),
]
IdColumn = Annotated[
    str | None, typer.Option(help="The column of the ids.", rich_help_panel=_READING)
]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--label-column",
        help="The column of the labels. Repeat it for one 0/1 column for each label.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[
    str | None, typer.Option(help="Such as cp1252, if not UTF-8.", rich_help_panel=_READING)
]
Sheet = Annotated[
    str | None, typer.Option(help="The sheet of a workbook.", rich_help_panel=_READING)
]
Positive = Annotated[
    list[str] | None,
    typer.Option(help="A label that counts for the flag, if not all the harmful ones. Repeatable."),
]
Thresholds = Annotated[
    list[str] | None,
    typer.Option(
        "--threshold",
        metavar="[LABEL=]SCORE",
        help="Flag from this score up: for one label, or for all the others. Repeatable.",
    ),
]
Fp32 = Annotated[bool, typer.Option("--fp32", help="Score an adapter exactly, and more slowly.")]
NeutralLabel = Annotated[
    str | None,
    typer.Option(help="The label of a comment that needs no action, if its name does not tell."),
]
ClassName = Annotated[
    str | None,
    typer.Option(
        "--positive", help="The label that the harmful one of a file's two classes stands for."
    ),
]
Mapping = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FILE_LABEL=MODEL_LABEL",
        help="Read a file's label, or its 0/1 column, as the model's. Repeatable.",
        rich_help_panel=_READING,
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


def check_share(option: str, value: float | None) -> None:
    """Raise unless an option's value is between 0 and 1."""
    if value is not None and not 0 <= value <= 1:
        raise InputError(f"{option} must be between 0 and 1, got {value}.")


def overrides(
    neutral_label: str | None,
    positive: list[str] | None,
    thresholds: list[str] | None = None,
    reads_labels: bool = False,
) -> "Overrides":
    """Gather the options. In a command that `reads_labels`, the neutral one may be the file's."""
    from onlstm_capsule.labels.flagging import Overrides

    named: dict[str, float] = {}
    for option in thresholds or ():
        label, _, number = (part.strip() for part in option.rpartition("="))
        try:
            value = float(number)
        except ValueError as error:
            raise InputError(f"--threshold takes 0.9 or LABEL=0.9, got {option!r}.") from error
        check_share("--threshold", value)
        if named.setdefault(label.casefold(), value) != value:
            raise InputError(f"--threshold gives {label or 'all labels'} two values.")
    common = named.pop("", None)
    return Overrides(neutral_label, tuple(positive or ()), common, reads_labels, (*named.items(),))


def reader(
    neutral_label: str | None, mapping: list[str] | None, positive: str | None = None
) -> "LabelReader":
    """Make the reader of labels that these options describe."""
    from onlstm_capsule.labels.mapping import parse_mapping
    from onlstm_capsule.labels.reader import LabelReader

    return LabelReader(neutral_label, parse_mapping(mapping or ()), positive)
