"""The examples of one split of a corpus, read as its spec says."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from onlstm_capsule.addresses import repeat_group
from onlstm_capsule.configuration.corpus_spec import CorpusSpec, Split
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.terms import Terms
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file
from onlstm_capsule.labels.classes import ClassRules
from onlstm_capsule.labels.names import label_key
from onlstm_capsule.labels.specs import matches, spec_cell, spec_flag
from onlstm_capsule.tables.columns import ReadOptions, column_key
from onlstm_capsule.tables.reader import read_rows
from onlstm_capsule.tables.rows import Row, as_text, keyed_cells, read_each

logger = logging.getLogger(__name__)


class MissingFile(InputError):
    """A corpus's file was not found.

    `cause` names the file, and the message adds how to get it.
    """

    def __init__(self, spec: CorpusSpec, pattern: str, folder: Path | None) -> None:
        if folder is None:
            self.cause = f"This recipe needs {pattern}"
        else:
            self.cause = (
                f"{folder} holds no {pattern}" if folder.is_dir() else f"{folder} is not a folder"
            )
        super().__init__(f"{self.cause}. {spec.where_to_get} Pass its folder with --data.")


def locate(spec: CorpusSpec, pattern: str, folder: Path | None) -> Path:
    """Find a corpus's file beside its spec, or else at any depth below `folder`."""
    if (beside := spec.folder / pattern).is_file():
        return beside
    # The table of a corpus's model labels may have the corpus's own name.
    labels = spec.folder / spec.model_labels if spec.model_labels else None
    if folder is None or (path := find_file(folder, pattern, unlike=labels)) is None:
        raise MissingFile(spec, pattern, folder)
    return path


def read_split(
    spec: CorpusSpec,
    name: str,
    folder: Path | None,
    class_rules: ClassRules,
    renamed: Mapping[str, str] | None = None,
    quiet: bool = False,
) -> list[Example]:
    """Read one split of a corpus as examples.

    `renamed` gives the spec's labels to use, each with its name in the model.
    """
    renamed = renamed or {label: label for label in spec.labels}
    rules = {
        label_key(new): old for old, new in renamed.items() if label_key(new) in class_rules.names
    }
    if not rules:
        raise InputError(
            f"{spec.name} labels {', '.join(renamed.values())}, and the model learns "
            f"{', '.join(class_rules.names)}. Pair them with data.mixture.{spec.name}.labels."
        )

    model_labelled = _model_labels(spec, folder)

    def to_example(row: Row) -> Example | None:
        filling = model_labelled.get(str(row.id))
        flags = {new: spec_flag(row, old, spec, filling) for new, old in rules.items()}
        if not (facts := {label: flag for label, flag in flags.items() if flag is not None}):
            return None
        if (gold := class_rules.gold(facts)) is None:
            found = ", ".join(f"{label}={flag}" for label, flag in facts.items())
            raise InputError(f"{row.place}: no class has {found}.")
        text = row.text.replace(spec.line_break, "\n") if spec.line_break else row.text
        group = spec.group_column and as_text(spec_cell(row, spec.group_column, spec))
        row_id = f"{spec.id_prefix}{row.id}"
        return Example(row_id, text, gold, group or repeat_group(text), spec.language)

    rows = _rows(spec, spec.splits[name], folder)
    # A blank text that no model labelled counts among the rows that know no label.
    usable = [r for r in rows if r.text.strip() or not model_labelled or r.id in model_labelled]
    examples = [example for example in read_each(usable, to_example) if example]
    if not examples:
        raise InputError(f"The {name} split of {spec.name} holds no rows with a label.")
    skipped = f"; {n:,} more know none of the labels" if (n := len(rows) - len(examples)) else ""
    if not quiet:
        logger.info("Read %s rows from %s, %s%s", f"{len(examples):,}", spec.name, name, skipped)
    return examples


def _rows(spec: CorpusSpec, split: Split, folder: Path | None) -> list[Row]:
    path = locate(spec, split.file or spec.file, folder)
    terms = spec.identity_terms and Terms.read(locate(spec, spec.identity_terms, folder))
    options = ReadOptions(spec.text_column, spec.id_column, (), spec.encoding, spec.sheet)
    paths = [path, *(locate(spec, more, folder) for more in spec.more_files if not split.file)]
    rows = [row for file in paths for row in read_rows(file, options)]
    # A JSON object may leave out a key, which is then as an empty cell.
    every = {column_key(name): None for row in rows for name in row.cells}
    rows = [
        row if len(row.cells) == len(every) else replace(row, cells=every | keyed_cells(row))
        for row in rows
    ]
    if spec.id_in_first_column:
        rows = [replace(row, id=as_text(next(iter(row.cells.values())))) for row in rows]
    if (released := split.rows if split.file else spec.rows) not in (None, len(rows)):
        logger.warning(
            "%s was released with %s rows, so scores may not compare with published ones.",
            path.name,
            f"{released:,}",
        )
    rows = [row for row in rows if matches(row, split.where, spec)]
    return [
        row
        for number, row in enumerate(rows, start=1)
        if not (split.only_every and number % split.only_every)
        and not (split.except_every and number % split.except_every == 0)
        and not (terms and terms.is_held_out(row.text))
    ]


def _model_labels(spec: CorpusSpec, folder: Path | None) -> dict[str, Row]:
    if spec.model_labels is None:
        return {}
    rows = read_rows(locate(spec, spec.model_labels, folder), ReadOptions("id", "id"))
    return {str(row.id): row for row in rows}
