"""What each command and file format costs beside the scoring itself, on small and large files.

python benchmarks/overheads.py FILE_OF_TEXTS [--model moderation-small] [--rows 10 1000 100000]

A file of 100,000 rows would take minutes to score for each command. So the model's answer to each
window is remembered, and the time that remains is the command's own, with its tokenising.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from onlstm_capsule import Classifier
from onlstm_capsule.adapting.review import write_sheet
from onlstm_capsule.cli import main as command
from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.tables.reader import read_rows

FORMATS = ("csv", "jsonl", "xlsx", "parquet")
SCORED_FOR_REAL = 2000
SMALL_FILE = 1000


def jobs(model: str, folder: Path, rows: int) -> Iterator[tuple[str, list[Any]]]:
    """Yield each command's name and arguments."""
    table, anew = folder / "in.csv", "--overwrite"
    for suffix in FORMATS:
        files = [folder / f"in.{suffix}", "--output", folder / f"out.{suffix}", anew]
        yield f"predict, {suffix} in and out", ["predict", model, *files]
    if rows <= SMALL_FILE:
        yield "predict --explain", ["predict", model, table, "--explain"]
    yield "evaluate --report", ["evaluate", model, table, "--report", folder / "a.html", anew]
    yield "evaluate --hold", ["evaluate", model, table, "--hold", 0.02]
    yield "audit", ["audit", model, table]
    yield (
        "review --next",
        ["review", model, table, "--next", 100, "--output", folder / "a.csv", anew],
    )
    # From 2,000 rows it trains, which takes minutes.
    if rows <= SMALL_FILE:
        yield "adapt", ["adapt", model, table, "--output", folder / "adapted", anew]


def seconds_of(arguments: Sequence[Any]) -> float:
    """Run a command in this process, so that its imports are paid for once."""
    start, errors = time.perf_counter(), io.StringIO()
    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())),
        contextlib.redirect_stderr(errors),
    ):
        try:
            command(list(map(str, arguments)))
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(errors.getvalue()) from stop
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--model", default="moderation-small")
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 1000, 100_000])
    arguments = parser.parse_args()

    texts = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))
    classifier, start = Classifier.load(arguments.model), time.perf_counter()
    flags = classifier.rule.flags(classifier.probabilities(texts[:SCORED_FOR_REAL]))
    rate = len(flags) / (time.perf_counter() - start)
    run = OnnxBackend._run
    remembered: dict[object, Any] = {}

    def recall(backend: OnnxBackend, batch: list[Any], session: Any = None) -> Any:
        # A numbered repeat of a text gets the answer to its first tokens.
        keys = [(window[:8], len(backend.session.get_outputs())) for window in batch]
        if new := {k: w for k, w in zip(keys, batch, strict=True) if k not in remembered}:
            remembered.update(zip(new, run(backend, list(new.values())), strict=True))
        return np.array([remembered[key] for key in keys])

    for rows in arguments.rows:
        print(f"{rows:,} rows, which take {rows / rate:.1f} seconds to score")
        records = [
            {
                "id": n,
                "text": f"{texts[n % len(flags)]} {n // len(flags) or ''}",
                "label": "toxicity" if flags[n % len(flags)] else "ok",
                "group": "abcde"[n % 5],
            }
            for n in range(rows)
        ]
        with tempfile.TemporaryDirectory() as folder, patch.object(OnnxBackend, "_run", recall):
            for suffix in FORMATS:
                write_sheet(records, Path(folder, f"in.{suffix}"))
            seconds_of(["predict", arguments.model, Path(folder, "in.jsonl")])
            for name, job in jobs(arguments.model, Path(folder), rows):
                # A small file is run twice, since the first run pays for imports.
                seconds = min(seconds_of(job) for _ in range(1 + (rows <= SCORED_FOR_REAL)))
                print(f"| {name} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
