"""The files from which anyone with the gold labels can recompute a run's scores."""

import csv
import json
import shutil
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

from onlstm_capsule.files import read_json, replacing
from onlstm_capsule.tables.cells import csv_cell

METRICS_FILE = "metrics.json"


def write_predictions(folder: Path, name: str, labels_by_id: Iterable[tuple[str, str]]) -> None:
    with replacing(folder / f"predictions-{name}.tsv") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows(map(csv_cell, row) for row in [("id", "label"), *labels_by_id])


def read_metrics(folder: Path) -> dict[str, Any] | None:
    """The metrics of the fold that was trained in `folder`, if one was."""
    path = folder / METRICS_FILE
    metrics = read_json(path) if path.is_file() else {}
    return metrics if "recipe" in metrics and "fold" in metrics else None


def copy_evidence(run: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for path in [run / METRICS_FILE, *run.glob("predictions-*.tsv")]:
        shutil.copyfile(path, output / path.name)


def describe_software() -> dict[str, Any]:
    packages = ("onlstm-capsule", "torch", "transformers", "scikit-learn")
    return {"commit": _commit(), "versions": {name: metadata.version(name) for name in packages}}


def _commit() -> str | None:
    """The commit of this code, if it runs from a checkout or was installed from git."""
    root = Path(__file__).resolve().parents[1]
    if (root / ".git").exists():
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        described = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True)
        return described.stdout.strip() or None
    origin = metadata.distribution("onlstm-capsule").read_text("direct_url.json")
    return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
