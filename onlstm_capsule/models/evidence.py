"""The files from which anyone with the gold labels can recompute a run's scores."""

import csv
import json
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, replacing, replacing_path
from onlstm_capsule.tables.cells import cell_text, csv_cell

METRICS_FILE = "metrics.json"
# `card` writes these two beside a run's record, which it never edits.
AUDITS_FILE, VALIDATION_FILE = "audits.json", "validation.json"
# The set of all training rows, each scored by the fold that did not learn it.
OUT_OF_FOLD = "out-of-fold"
OUT_OF_FOLD_SCORES = f"scores-{OUT_OF_FOLD}.tsv"


def predictions_path(folder: Path, name: str) -> Path:
    """Give the file of a run's predicted labels on a set."""
    return folder / f"predictions-{name}.tsv"


def write_predictions(folder: Path, name: str, labels_by_id: Iterable[tuple[str, str]]) -> None:
    """Write each row's id and predicted label."""
    with replacing(predictions_path(folder, name)) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows(map(csv_cell, row) for row in [("id", "label"), *labels_by_id])


def read_predictions(folder: Path, name: str) -> list[tuple[str, str]]:
    """Read back the ids and labels that `write_predictions` was given."""
    with (path := predictions_path(folder, name)).open(encoding="utf-8", newline="") as stream:
        rows = list(csv.reader(stream, delimiter="\t"))
    if rows[:1] != [["id", "label"]] or any(len(row) != 2 for row in rows):
        raise InputError(f"{path} is not as its run wrote it, with an id and a label in each row.")
    return [(cell_text(row_id), cell_text(label)) for row_id, label in rows[1:]]


def logits_path(folder: Path, name: str) -> Path:
    """Give the file of a fold's calibrated logits on a set."""
    return folder / f"logits-{name}.tsv"


def write_logits(
    path: Path, labels: Sequence[str], ids: Sequence[str], by_text: Sequence[NDArray]
) -> None:
    """Write a line for each window of each text: its id, its number and a value for each label."""
    with replacing(path) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(map(csv_cell, ("id", "window", *labels)))
        for row_id, windows in zip(ids, by_text, strict=True):
            for number, values in enumerate(windows, start=1):
                writer.writerow([csv_cell(row_id), number, *(f"{x:.6g}" for x in values)])


def read_logits(path: Path) -> tuple[list[str], list[NDArray]]:
    """Read back the ids and the values that `write_logits` was given."""
    try:
        with path.open(encoding="utf-8", newline="") as stream:
            rows = list(csv.reader(stream, delimiter="\t"))[1:]
        starts = [index for index, row in enumerate(rows) if row[1] == "1"]
        values = np.array([row[2:] for row in rows], dtype=float)
    except (FileNotFoundError, IndexError, ValueError) as error:
        raise InputError(
            f"{path} is missing or damaged. Delete its fold to train it again."
        ) from error
    return [cell_text(rows[start][0]) for start in starts], np.split(values, starts[1:])


def read_metrics(folder: Path, or_folds: bool = False) -> dict[str, Any] | None:
    """Read the metrics of the run that finished in `folder`, or return None.

    A run of all folds has metrics of another form, and counts only with `or_folds`.
    """
    path = folder / METRICS_FILE
    metrics = read_json(path) if path.is_file() else {}
    if not isinstance(metrics, dict) or "recipe" not in metrics:
        return None
    return metrics if "fold" in metrics or (or_folds and "ensemble" in metrics) else None


def model_scores(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Give the scores of a run's own model by set, which for all folds is their ensemble."""
    return dict(metrics.get("ensemble", metrics)["scores"])


def read_card_facts(folder: Path) -> dict[str, Any] | None:
    """Read a run's metrics, with the audits and the validation figures that lie beside them."""
    if (metrics := read_metrics(folder)) is None:
        return None
    files = {"audits": folder / AUDITS_FILE, "validation": folder / VALIDATION_FILE}
    return metrics | {key: read_json(path) for key, path in files.items() if path.is_file()}


def evidence_files(run: Path) -> list[Path]:
    """List a run's evidence, with the metrics last since they mark it as finished."""
    sets = model_scores(read_json(run / METRICS_FILE))
    paths = (path_of(run, name) for name in sets for path_of in (predictions_path, logits_path))
    later = (run / AUDITS_FILE, run / VALIDATION_FILE)
    return [*filter(Path.is_file, (*paths, *later)), run / METRICS_FILE]


def copy_evidence(run: Path, output: Path) -> None:
    """Copy a run's metrics and predictions, without its weights."""
    output.mkdir(parents=True, exist_ok=True)
    for path in evidence_files(run):
        with replacing_path(output / path.name) as partial:
            shutil.copyfile(path, partial)


def describe_software() -> dict[str, Any]:
    """Record this code's commit, and the versions of the main libraries."""
    packages = ("onlstm-capsule", "torch", "transformers", "scikit-learn")
    return {"commit": _commit(), "versions": {name: metadata.version(name) for name in packages}}


def _commit() -> str | None:
    """The commit of this code, if it runs from a checkout or was installed from git."""
    root = Path(__file__).resolve().parents[2]
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        described = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True)
        return described.stdout.strip() or None
    origin = metadata.distribution("onlstm-capsule").read_text("direct_url.json")
    return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
