"""Scoring a file of any size, a chunk of rows at a time."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from tqdm import tqdm

from onlstm_capsule.files import replacing_path
from onlstm_capsule.inference.results import PredictOptions, ResultFormat
from onlstm_capsule.inference.resuming import file_digest, growing, only_writer
from onlstm_capsule.tables.cells import to_json
from onlstm_capsule.tables.reader import Table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.survey import Survey
from onlstm_capsule.tables.writers import RESUMABLE, WRITERS

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

# Enough rows for sorting by length to pay, and few enough that an interruption loses little.
CHUNK_ROWS = 512
EXPLAINED_CHUNK_ROWS = 32
CHUNK_CHARACTERS = 250_000
_PROBE_TEXTS = ("Buongiorno a tutti", "Andate via, non vi vogliamo qui")


def output_suffix(output: Path | None) -> str:
    return output.suffix.casefold() if output else ".jsonl"


def score_rows(
    classifier: "Classifier",
    rows: Iterable[Row],
    survey: Survey,
    output: Path | None,
    options: PredictOptions,
    resume: bool = False,
) -> None:
    """Write to `output` in the format that its suffix names, or JSONL to standard output."""
    suffix = output_suffix(output)
    results = ResultFormat(classifier, options, survey, flat=suffix != ".jsonl")

    def write_all(stream: BinaryIO, done: int, after_chunk: Callable[[int], object]) -> None:
        size = EXPLAINED_CHUNK_ROWS if options.explain else CHUNK_ROWS
        with (
            WRITERS[suffix](stream, results.columns, done == 0) as write,
            tqdm(desc="Scoring", total=survey.rows, initial=done, unit="row", mininterval=1) as bar,
        ):
            for chunk in _chunks(islice(rows, done, None), size):
                write(list(results.score(chunk, bar.update)))
                after_chunk(len(chunk))

    if output is None:
        write_all(sys.stdout.buffer, 0, lambda _: sys.stdout.buffer.flush())
    elif suffix in RESUMABLE:
        with growing(output, _identity(classifier, rows, options), resume) as partial:
            write_all(partial.stream, partial.rows, partial.record)
    else:
        with only_writer(output), replacing_path(output) as path, path.open("wb") as stream:
            write_all(stream, 0, lambda _: None)


def _chunks(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.text)
        if len(chunk) == size or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _identity(
    classifier: "Classifier", rows: Iterable[Row], options: PredictOptions
) -> dict[str, Any]:
    """What a resumed run must share with the first. A model is known by its answers."""
    if isinstance(rows, Table):
        digest, reading = file_digest(rows.path), asdict(rows.options)
    else:
        digest, reading = hashlib.sha256(to_json([r.text for r in rows]).encode()).hexdigest(), {}
    logits = [float(x) for windows in classifier.window_logits(_PROBE_TEXTS) for x in windows.flat]
    return {
        "input": digest,
        "model": [*logits, classifier.scorer.calibration_temperature],
        "options": to_json([asdict(options), reading, classifier.labels]),
    }
