"""`onlstm-capsule label`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import check_destination, only_writer
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.writers import WRITERS

MAX_ROWS = 10_000


def label(
    file: Annotated[str, typer.Argument(help="Your comments.")],
    endpoint: Annotated[
        str, typer.Option(help="An OpenAI-compatible server. The comments are sent to it.")
    ],
    teacher: Annotated[str, typer.Option(help="The language model's name on that server.")],
    rows: Annotated[int, typer.Option(min=1, max=MAX_ROWS, help="How many to label.")],
    output: Annotated[Path, typer.Option(help="A .csv, .xlsx, .jsonl or .parquet file.")] = Path(
        "model-labelled.csv"
    ),
    model: Annotated[str, typer.Option(help="The model that picks half the rows.")] = "moderation",
    policy: Annotated[Path | None, typer.Option(help="Your own rules and labels.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=64, help="Requests at a time.")] = 8,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Have a language model label comments for adapt. Its key is read from OPENAI_API_KEY."""
    if not find_spec("openai"):
        raise InputError("label needs its extra. In the checkout, run: pip install '.[label]'")
    check_destination("--output", output, tuple(WRITERS), file, overwrite)
    columns = ReadOptions(text_column, id_column, (), encoding or "utf-8", sheet)

    from onlstm_capsule.adapting.review import new_rows
    from onlstm_capsule.labelling.policy import BUNDLED, WrittenPolicy
    from onlstm_capsule.labelling.table import label_into, sample
    from onlstm_capsule.labelling.teacher import Teacher
    from onlstm_capsule.models.resolving import resolve

    asked, source = (
        Teacher(endpoint, teacher, WrittenPolicy.read(policy or BUNDLED), concurrency),
        resolve(model),
    )
    with only_writer(output), asked.client:
        picked = sample(source, new_rows(source, [file], columns), rows)
        label_into(output, asked, picked, concurrency)
