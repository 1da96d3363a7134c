"""Scoring Parquet files on a Ray cluster, into a folder of parts.

A part is a fixed span of one file, and takes its name only when it is whole. So a span that is
scored again, after its worker died, replaces itself: no row is lost or doubled.
"""

import logging
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from pyarrow import parquet
from ray.data.exceptions import ExecutionTimeoutError

from onlstm_capsule.bulk.preflight import Preflight
from onlstm_capsule.bulk.results import ResultFormat
from onlstm_capsule.bulk.resuming import differences
from onlstm_capsule.bulk.scoring import chunks, job_identity
from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.files import only_writer, partial_path, read_json, write_json
from onlstm_capsule.inference.classifier import Classifier, load
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.models.export import EXPORT_FILES
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import as_exports
from onlstm_capsule.tables.archives import Archive
from onlstm_capsule.tables.parquet import read_parquet, spans
from onlstm_capsule.tables.writers import WRITERS

logger = logging.getLogger(__name__)

# Some minutes of one core, which is what a dead worker loses.
PART_ROWS = 10_000
# Parquet readers skip a name that starts with an underscore.
_JOB_FILE, _UNFINISHED = "_job.json", "_unfinished"


@dataclass(frozen=True)
class Job:
    """What every worker is told. Its paths are whole, since workers start in other folders."""

    model: Model
    archive: Archive
    paths: list[Path]
    preflight: Preflight
    overrides: Overrides
    explain: bool
    folder: Path


class PartScorer:
    """One core's worker. The exports come through Ray, so a node needs no copy of them."""

    def __init__(self, job: Job, stored_exports: list[dict[str, Any]]) -> None:
        self.job = job
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            exports = [Path(temporary, str(index)) for index in range(len(stored_exports))]
            for folder, files in zip(exports, stored_exports, strict=True):
                folder.mkdir()
                for name, stored in files.items():
                    (folder / name).write_bytes(ray.get(stored))
            classifier = _load(job.model, exports, job.overrides)
        self.results = ResultFormat(classifier, job.explain, job.preflight, flat=True)

    def __call__(self, part: dict[str, Any]) -> dict[str, Any]:
        job, archive = self.job, self.job.archive
        source, span = archive.tables[part["file"]].source, range(part["start"], part["stop"])
        rows = read_parquet(job.paths[part["file"]], source, archive.options, span, part["before"])
        unfinished = job.folder / _UNFINISHED / uuid.uuid4().hex
        with unfinished.open("wb") as stream:
            with WRITERS[".parquet"](stream, self.results.columns, True) as write:
                for chunk in chunks(archive.placed(row, source) for row in rows):
                    write(list(self.results.score(chunk, lambda _: None)))
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(job.folder / part["name"])
        return part


def _load(model: Model, exports: list[Path], overrides: Overrides) -> Classifier:
    return load(as_exports(model, exports), overrides, threads=1)


def check_job(archive: Archive, output: Path, resume: bool) -> None:
    """Refuse, before any slow work, what a cluster cannot read or should not replace."""
    if other := next((table for table in archive.tables if table.suffix != ".parquet"), None):
        raise InputError(f"--ray reads only Parquet files, and {other.source} is none.")
    if output.exists():
        raise InputError(f"{output} exists. With --ray, --output must be a new folder.")
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist.")
    if (partial := partial_path(output)).exists() and not (partial / _JOB_FILE).is_file():
        raise InputError(f"{partial} is in the way. Move it, or choose another --output.")
    if partial.exists() and not resume:
        raise InputError(
            f"{partial} holds an unfinished run. "
            "Pass --resume to continue it, or delete it to start again."
        )


def score_on_cluster(
    address: str,
    model: Model,
    exports: list[Path],
    archive: Archive,
    preflight: Preflight,
    output: Path,
    overrides: Overrides,
    explain: bool,
) -> None:
    """Score an archive's files on a Ray cluster, into a folder of Parquet parts."""
    classifier = _load(model, exports, overrides)
    paths = [table.path.resolve() for table in archive.tables]
    folder = partial_path(output).resolve()
    job, parts = (
        Job(model, archive, paths, preflight, overrides, explain, folder),
        list(_parts(paths)),
    )
    with only_writer(output), _connect(address):
        _begin(folder, job_identity(classifier, archive, explain))
        if todo := [part for part in parts if not (folder / part["name"]).is_file()]:
            _score_parts(job, exports, todo)
        written = sum(parquet.read_metadata(folder / part["name"]).num_rows for part in parts)
        if written != preflight.rows:
            raise InputError(f"{folder} holds {written:,} rows of {preflight.rows:,}. Delete it.")
        shutil.rmtree(folder / _UNFINISHED)
        folder.rename(output)
        (output / _JOB_FILE).unlink()


def _connect(address: str) -> Any:
    if address in ("", "local"):
        raise InputError("--ray needs a running cluster. One machine's cores are used without it.")
    try:
        return ray.init(address, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"No Ray cluster answers at {address}: {first_line(error)}") from error
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"Cannot join the Ray cluster at {address}. {cause}") from error


def _begin(folder: Path, identity: dict[str, Any]) -> None:
    if (path := folder / _JOB_FILE).is_file() and (new := differences(read_json(path), identity)):
        raise InputError(
            f"{folder} is from a run that differs in its {new}. "
            "Repeat that run's command, or delete the folder to start again."
        )
    (folder / _UNFINISHED).mkdir(parents=True, exist_ok=True)
    write_json(path, identity)


def _parts(paths: list[Path]) -> Iterator[dict[str, Any]]:
    """Named so that they sort in the input's order. An empty file has one, for its columns."""
    for file, path in enumerate(paths):
        for span, before in spans(path, PART_ROWS):
            name = f"part-{file:06d}-{span.start:012d}.parquet"
            yield {
                "name": name,
                "file": file,
                "start": span.start,
                "stop": span.stop,
                "before": before,
            }


def _score_parts(job: Job, exports: list[Path], parts: list[dict[str, Any]]) -> None:
    files = [
        {name: ray.put((folder / name).read_bytes()) for name in EXPORT_FILES} for folder in exports
    ]
    workers = ray.data.ActorPoolStrategy(
        min_size=1,
        initial_size=max(1, min(len(parts), int(ray.cluster_resources().get("CPU", 1)))),
        max_size=len(parts),
        max_tasks_in_flight_per_actor=1,
    )
    dataset = ray.data.from_items(parts, override_num_blocks=len(parts))
    # A part of long comments may take hours, and Ray would end the job after 30 minutes.
    dataset.context.execution_no_progress_timeout_s = -1
    # By default the pool grows only when parts queue at its workers, and here none ever does.
    dataset.context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0
    scored = dataset.map(PartScorer, fn_constructor_args=(job, files), compute=workers, num_cpus=1)
    try:
        for done, _ in enumerate(scored.iter_rows(), start=1):
            logger.info("Scored %d of %d parts", done, len(parts))
    except (ray.exceptions.RayError, ExecutionTimeoutError) as error:
        raise InputError(
            f"A worker failed: {first_line(getattr(error, 'cause', None) or error)} Every node "
            "needs this package, and the input and the output at the same paths. "
            "To continue, run the command again with --resume."
        ) from error
