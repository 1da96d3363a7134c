"""`onlstm-capsule predict`."""

import json
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import replacing
from onlstm_capsule.tables.reader import STANDARD_INPUT, read_rows
from onlstm_capsule.tables.rows import Row


def predict(
    model: Annotated[str, typer.Argument(help="A model's folder or Hub id.")],
    file: Annotated[
        str | None,
        typer.Argument(help="JSONL, an EVALITA file or one text a line; - is standard input."),
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", help="A text to score. May be repeated.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="A .jsonl file, in place of standard output.")
    ] = None,
) -> None:
    """Score texts. Writes one JSON object for each, in their order."""
    if output is not None:
        _check_output(output, file)
    rows = _input_rows(file, texts)

    from onlstm_capsule.inference.classifier import Classifier

    with replacing(output) if output else nullcontext(sys.stdout) as stream:
        predictions = Classifier.load(model).predict([row.text for row in rows], progress=True)
        for row, prediction in zip(rows, predictions, strict=True):
            print(json.dumps({"id": row.id, **asdict(prediction)}), file=stream)


def _input_rows(file: str | None, texts: list[str] | None) -> list[Row]:
    if texts and file:
        raise InputError("Give either a file or --text, not both.")
    if texts:
        return [Row(str(n), text, f"--text {n}") for n, text in enumerate(texts, start=1)]
    if file is None and sys.stdin.isatty():
        raise InputError("Nothing to score. Give a file, --text, or texts on standard input.")
    return read_rows(file or STANDARD_INPUT)


def _check_output(output: Path, file: str | None) -> None:
    if output.suffix.casefold() != ".jsonl":
        raise InputError(f"--output must end in .jsonl, got {output}.")
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist.")
    if file and output.resolve() == Path(file).resolve():
        raise InputError(f"--output would replace the input, {file}.")
