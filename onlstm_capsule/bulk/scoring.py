"""Scoring a file of any size, a chunk of rows at a time."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from tqdm import tqdm

from onlstm_capsule.bulk.preflight import Preflight
from onlstm_capsule.bulk.processes import Processes
from onlstm_capsule.bulk.results import ResultFormat
from onlstm_capsule.bulk.resuming import differences, growing
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import file_digest, only_writer, replacing_path
from onlstm_capsule.tables.archives import Archive
from onlstm_capsule.tables.cells import to_json
from onlstm_capsule.tables.reader import Table
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.writers import RESUMABLE, WRITERS, Records

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier

# Enough rows for sorting by length to pay, and few enough that an interruption loses little.
CHUNK_ROWS = 512
EXPLAINED_CHUNK_ROWS = 32
CHUNK_CHARACTERS = 250_000


def output_suffix(output: Path | None) -> str:
    """Give the suffix that picks the output's format. Standard output is JSONL."""
    return output.suffix.casefold() if output else ".jsonl"


def score_rows(
    classifier: "Classifier",
    rows: Iterable[Row],
    preflight: Preflight,
    output: Path | None,
    explain: bool,
    resume: bool = False,
    processes: Processes | None = None,
) -> None:
    """Write to `output` in the format that its suffix names, or JSONL to standard output.

    Several `processes` take a chunk each in turn, and the first writes them all.
    """
    processes, suffix = processes or Processes(), output_suffix(output)
    results = ResultFormat(classifier, explain, preflight, flat=suffix != ".jsonl")
    if processes.count > 1:
        _check_one_job(processes.gather(job_identity(classifier, rows, explain)))

    def scored_chunks(done: int, on_progress: Callable[[int], object]) -> Iterator[Records]:
        size = EXPLAINED_CHUNK_ROWS if explain else CHUNK_ROWS
        waiting = chunks(islice(rows, processes.gather(done)[0], None), size)
        while turn := list(islice(waiting, processes.count)):
            share = turn[processes.index] if processes.index < len(turn) else []
            scored = list(results.score(share, on_progress))
            yield from processes.gather(scored)[: len(turn)]
            on_progress(sum(map(len, turn)) - len(share))

    def write_all(stream: BinaryIO, done: int, after_chunk: Callable[[int], object]) -> None:
        with (
            WRITERS[suffix](stream, results.columns, done == 0) as write,
            tqdm(
                desc="Scoring", total=preflight.rows, initial=done, unit="row", mininterval=1
            ) as bar,
        ):
            for records in scored_chunks(done, bar.update):
                write(records)
                after_chunk(len(records))

    if processes.index > 0:
        for _ in scored_chunks(0, lambda _: None):
            pass
    elif output is None:
        write_all(sys.stdout.buffer, 0, lambda _: sys.stdout.buffer.flush())
    elif suffix in RESUMABLE:
        with growing(output, job_identity(classifier, rows, explain), resume) as partial:
            write_all(partial.stream, partial.rows, partial.record)
    else:
        with only_writer(output), replacing_path(output) as path, path.open("wb") as stream:
            write_all(stream, 0, lambda _: None)


def _check_one_job(identities: list[dict[str, Any]]) -> None:
    for index, identity in enumerate(identities):
        if changed := differences(identities[0], identity):
            raise InputError(f"Process {index} differs from the first in its {changed}.")


def chunks(rows: Iterable[Row], size: int = CHUNK_ROWS) -> Iterator[list[Row]]:
    """Group rows into chunks, each limited in rows and in characters."""
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.text)
        if len(chunk) == size or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def job_identity(classifier: "Classifier", rows: Iterable[Row], explain: bool) -> dict[str, Any]:
    """Describe what a resumed run must share with the first."""
    if isinstance(rows, Table):
        digest, reading = file_digest(rows.path), asdict(rows.options)
    elif isinstance(rows, Archive):
        files = [(table.source, file_digest(table.path)) for table in rows.tables]
        digest, reading = _digest(files), asdict(rows.options)
    else:
        digest, reading = _digest([row.text for row in rows]), {}
    # Each label's threshold is among the model's numbers.
    overrides = {k: v for k, v in asdict(classifier.overrides).items() if k != "label_thresholds"}
    return {
        "input": digest,
        "model": [
            *classifier.backend.fingerprint(),
            classifier.scorer.calibration_temperature,
            *(
                classifier.rule if classifier.overrides.label_thresholds else classifier
            ).scorer.thresholds,
        ],
        "options": to_json([overrides, explain, reading, classifier.labels]),
    }


def _digest(content: object) -> str:
    return hashlib.sha256(to_json(content).encode()).hexdigest()
