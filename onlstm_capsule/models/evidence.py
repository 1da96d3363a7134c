"""The files from which anyone with the gold labels can recompute a run's scores."""

import csv
import json
import shutil
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, replacing, replacing_path
from onlstm_capsule.tables.cells import cell_text, csv_cell

METRICS_FILE = "metrics.json"


def predictions_path(folder: Path, name: str) -> Path:
    return folder / f"predictions-{name}.tsv"


def write_predictions(folder: Path, name: str, labels_by_id: Iterable[tuple[str, str]]) -> None:
    with replacing(predictions_path(folder, name)) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows(map(csv_cell, row) for row in [("id", "label"), *labels_by_id])


def read_predictions(folder: Path, name: str) -> list[tuple[str, str]]:
    """What `write_predictions` was given."""
    with (path := predictions_path(folder, name)).open(encoding="utf-8", newline="") as stream:
        rows = list(csv.reader(stream, delimiter="\t"))
    if rows[:1] != [["id", "label"]] or any(len(row) != 2 for row in rows):
        raise InputError(f"{path} is not as its run wrote it, with an id and a label in each row.")
    return [(cell_text(row_id), cell_text(label)) for row_id, label in rows[1:]]


def read_metrics(folder: Path) -> dict[str, Any] | None:
    """The metrics of the fold that was trained in `folder`, if one was."""
    path = folder / METRICS_FILE
    metrics = read_json(path) if path.is_file() else {}
    return (
        metrics if isinstance(metrics, dict) and "recipe" in metrics and "fold" in metrics else None
    )


def evidence_files(run: Path) -> list[Path]:
    """The metrics come last, since they mark a run as finished."""
    paths = (predictions_path(run, name) for name in read_json(run / METRICS_FILE)["scores"])
    return [*filter(Path.is_file, paths), run / METRICS_FILE]


def copy_evidence(run: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for path in evidence_files(run):
        with replacing_path(output / path.name) as partial:
            shutil.copyfile(path, partial)


def describe_software() -> dict[str, Any]:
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
