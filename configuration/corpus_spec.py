"""A corpus as data: its files, columns, labels, splits, licence and credit."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from onlstm_capsule.configuration.loading import parse_yaml
from onlstm_capsule.configuration.schema import CUSTOM, Count, Name, Number, Section
from onlstm_capsule.errors import InputError

SPECS = Path(__file__).parent / "corpora"
TRAIN, VALIDATION = "train", "validation"

Flag = Literal[0, 1]
# It ends up in a file's name.
SplitName = Annotated[str, Field(pattern=r"^\w[\w-]*$")]


class Credit(Section):
    """What a model's card says of a corpus. `scope` tells what a model of it is good for."""

    title: str
    credit: str
    source: str | None = None
    language: str = "it"
    licence: str | None = None
    scope: str | None = None
    hub_dataset: str | None = None

    @property
    def is_non_commercial(self) -> bool:
        """Whether the licence forbids commercial use."""
        return "nc" in re.split(r"\W", (self.licence or "").lower())

    @property
    def allows_commercial_use(self) -> bool:
        """An unknown licence allows nothing."""
        known = r"mit|apache-2\.0|cc0(-1\.0)?|cc-by(-sa)?(-\d\.\d)?"
        return re.fullmatch(known, (self.licence or "").lower().replace(" ", "-")) is not None


OWN_TABLE = Credit(
    title="A table of its author's own",
    credit="The texts and labels are not published with it",
    scope="It learnt the labels of that table, and whatever habits and biases went into them.",
)


class LabelRule(Section):
    """How a row's cell says that it has a label, that it lacks it, or neither.

    Without values or bounds the cell is 0 or 1. An empty cell always leaves the label unknown,
    and so does a yes in a row that lacks the cells of `only_if`.
    """

    column: Name | None = None
    positive: list[Name] = []
    negative: list[Name] = []
    unknown: list[Name] = []
    positive_from: Number | None = None
    negative_to: Number | None = None
    always: Flag | None = None
    only_if: dict[Name, list[Name]] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_values = bool(self.positive or self.negative)
        has_bounds = (self.positive_from, self.negative_to) != (None, None)
        if (self.column is None) == (self.always is None) and self.model_fields_set:
            raise ValueError("give either column or always")
        if has_values + has_bounds + (self.always is not None) > 1:
            raise ValueError("give values, bounds or always, and only one of them")
        low, high = self.negative_to, self.positive_from
        if low is not None and high is not None and low >= high:
            raise ValueError("negative_to must be below positive_from")
        return self


class Split(Section):
    """Some rows of a file. Every nth is counted from 1, among the rows that `where` keeps."""

    file: str | None = None
    rows: Count | None = None
    where: dict[Name, list[Name]] = {}
    only_every: Count | None = None
    except_every: Count | None = None


class Download(Section):
    """A public file of a corpus, with its digest.

    `save_as` is a folder and a file's name, below `--data`.
    """

    address: Annotated[str, Field(pattern=r"^https?://[!-~]+$")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    save_as: Annotated[str, Field(pattern=r"^\w[\w-]*/\w[\w.-]*$")]


class CorpusSpec(Credit):
    """How to read one corpus, and whom to credit for it.

    `rows` is the size of `file` as released, and `folder` is where the spec itself lies.

    The rows of `more_files` follow those of `file`, and count in `rows`.
    `model_labels` is a table of ids and labels, which fills in what the rules leave unknown.
    """

    name: str
    folder: Path
    source: str
    preparation: str
    file: str
    more_files: list[str] = []
    downloads: list[Download] = []
    rows: Count | None = None
    encoding: str = "utf-8"
    sheet: Name | None = None
    text_column: Name | None = None
    id_column: Name | None = None
    id_in_first_column: bool = False
    group_column: Name | None = None
    unnamed_columns: list[Name] = []
    id_prefix: str = ""
    line_break: str | None = None
    identity_terms: str | None = None
    model_labels: str | None = None
    labels: Annotated[dict[Name, LabelRule], Field(min_length=1)]
    classes: Annotated[dict[Name, dict[Name, Flag]], Field(min_length=2)] | None = None
    splits: Annotated[dict[SplitName, Split], Field(min_length=1)] = {TRAIN: Split()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, rule in self.labels.items():
            if not (rule.model_fields_set or self.model_labels):
                raise ValueError(f"for the label {name}, give either column or always")
        for name, flags in (self.classes or {}).items():
            if flags.keys() != self.labels.keys():
                raise ValueError(f"the class {name} must give 0 or 1 for each of the labels")
        return self

    @property
    def where_to_get(self) -> str:
        """Where the corpus comes from, and how to prepare it."""
        return f"{self.title} comes from {self.source} ({self.licence}). {self.preparation}"

    def as_credit(self) -> Credit:
        """Give the part of the spec that a model's card shows."""
        return Credit(**{field: getattr(self, field) for field in Credit.model_fields})


def spec_names() -> list[str]:
    """List the bundled corpora."""
    return sorted(path.stem for path in SPECS.glob("*.yaml"))


def load_spec(name_or_path: str) -> CorpusSpec:
    """Read a bundled corpus's spec by its name, or any spec by its path."""
    is_ours = name_or_path in spec_names()
    path = SPECS / f"{name_or_path}.yaml" if is_ours else Path(name_or_path)
    if not path.is_file():
        nearest = difflib.get_close_matches(name_or_path, [*spec_names(), CUSTOM], n=1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise InputError(
            f"{name_or_path} is neither a corpus nor a spec's file.{hint} "
            f"The corpora are {', '.join(spec_names())}."
        )
    if not is_ours and path.stem in (*spec_names(), CUSTOM):
        raise InputError(f"{path} has the name of one of our corpora. Rename the file.")
    if not isinstance(content := parse_yaml(path.read_bytes(), name_or_path), dict):
        raise InputError(f"{path}: a spec has keys such as title, file and labels.")
    try:
        return CorpusSpec.model_validate(content | {"name": path.stem, "folder": path.parent})
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'classes'}: "
            f"{fault['msg'].removeprefix('Value error, ')}."
            for fault in error.errors()
        )
        raise InputError(f"Spec {name_or_path}: " + "\n".join(faults)) from error
