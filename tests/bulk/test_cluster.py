"""`predict --ray`, on a cluster of two nodes on loopback."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
import pyarrow as pa
import pytest
from pyarrow import parquet

from onlstm_capsule.exporting.export import export
from tests.support import made_up_rows, write_csv

pytestmark = pytest.mark.slow

SMALL_PARTS = """
from onlstm_capsule.cli import main
from onlstm_capsule.bulk import cluster
cluster.PART_ROWS = 500
main()
"""
# It sees one core at its start. Each worker signs in, and dawdles for as long as it is alone.
SLOW_ON_ONE_CORE = """
import os, pathlib, sys, time, ray
from onlstm_capsule.bulk import cluster
workers, at_first = pathlib.Path(sys.argv.pop(1)), iter([{"CPU": 1}])
real = ray.cluster_resources
ray.cluster_resources = lambda: next(at_first, None) or real()
class Slow(cluster.PartScorer):
    def __call__(self, part):
        (workers / str(os.getpid())).touch()
        time.sleep(8 if len(os.listdir(workers)) < 2 else 0.2)
        return super().__call__(part)
cluster.PartScorer = Slow
"""
ROWS = 4000


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        # At 0, Ray stays on loopback.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # By default, workers starve while anything else runs.
        patch.setenv("RAY_worker_niceness", "0")
        patch.setenv("RAY_TMPDIR", folder)
        from ray.cluster_utils import Cluster

        # That server asks the clouds' metadata addresses where it runs, even without statistics.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False)
            yield cluster.address
        finally:
            cluster.shutdown()


@pytest.fixture
def archive(tmp_path):
    (folder := tmp_path / "in").mkdir()
    texts = [f"{text} {n}" for n, (_, text, _) in enumerate(made_up_rows(ROWS, 2, 1))]
    for name, own in (("a", [None, *texts[:1250]]), ("b", texts[1250:])):
        parquet.write_table(
            pa.table({"testo": own}), folder / f"{name}.parquet", row_group_size=700
        )
    return folder


@pytest.fixture
def start(address, exported, archive, tmp_path):
    def run(*options):
        command = ["predict", exported["haspeede2"], archive, "--output", tmp_path / "out"]
        return subprocess.Popen(
            [sys.executable, "-c", SMALL_PARTS, *command, "--ray", address, *options]
        )

    return run


def wait_for_a_part(run, tmp_path):
    deadline = time.monotonic() + 240
    while not (parts := list(tmp_path.glob("out.partial/part-*"))):
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    return parts[0]


def busy_workers():
    def is_writing(process):
        with suppress(psutil.Error):
            return any("_unfinished" in file.path for file in process.open_files())

    return list(filter(is_writing, psutil.Process().children(recursive=True)))


def assert_as_on_one_machine(cli, exported, archive, tmp_path, *options):
    cli("predict", exported["haspeede2"], archive, "--output", tmp_path / "alone.parquet", *options)
    shared, alone = (parquet.read_table(tmp_path / name) for name in ("out", "alone.parquet"))
    assert (shared.schema, len(shared)) == (alone.schema, ROWS)
    for name, cells in alone.to_pydict().items():
        assert shared[name].to_pylist() == pytest.approx(cells, abs=1e-5), name
    assert all(path.name.startswith("part-") for path in (tmp_path / "out").iterdir())


def test_a_worker_killed_midway_loses_and_doubles_no_row(start, cli, exported, archive, tmp_path):
    run = start()
    wait_for_a_part(run, tmp_path)
    while not (workers := busy_workers()):
        assert run.poll() is None
    libraries = " ".join(own.path for own in workers[0].memory_maps())
    workers[0].kill()
    assert run.wait(240) == 0
    assert "onnxruntime" in libraries and "libtorch" not in libraries
    assert_as_on_one_machine(cli, exported, archive, tmp_path)


def test_a_stopped_cascade_goes_on_from_its_parts(start, cli, trained, exported, archive, tmp_path):
    export(trained["haspeede2"], tmp_path / "first", "fp32")
    cascade = ("--first", tmp_path / "first")
    run = start(*cascade)
    part = wait_for_a_part(run, tmp_path)
    written = part.stat().st_mtime_ns
    run.kill()
    run.wait()
    assert start("--resume").wait(240) == 2
    assert start("--resume", *cascade).wait(240) == 0
    assert (tmp_path / "out" / part.name).stat().st_mtime_ns == written
    assert_as_on_one_machine(cli, exported, archive, tmp_path, *cascade)


def test_what_a_cluster_cannot_do_is_refused_at_once(cli, trained, exported, archive, tmp_path):
    def refusal(model, source, output):
        result = cli("predict", model["ami"], source, "--output", output, "--ray", "local")
        assert result.status == 2
        return result.err

    table = write_csv(tmp_path / "in.csv", [("text",), ("sole",)])
    assert "Workers run exports" in refusal(trained, archive, tmp_path / "out")
    assert "only Parquet" in refusal(exported, table, tmp_path / "out")
    assert "must be a new folder" in refusal(exported, archive, tmp_path)
    assert "running cluster" in refusal(exported, archive, tmp_path / "out")


def test_a_cluster_of_another_version_gets_a_message(cli, exported, archive, tmp_path, monkeypatch):
    def mismatch(*_, **__):
        raise RuntimeError("Version mismatch: The cluster was started with:\n    Ray: 2.0.0")

    monkeypatch.setattr("ray.init", mismatch)
    options = ("--output", tmp_path / "out", "--ray", "127.0.0.1:1")
    result = cli("predict", exported["ami"], archive, *options)
    assert result.status == 2 and "started with: Ray: 2.0.0" in result.err


def test_a_slow_job_on_a_cluster_that_grows_ends_and_uses_every_core(
    address, exported, archive, tmp_path
):
    (workers := tmp_path / "workers").mkdir()
    command = ["predict", exported["haspeede2"], archive, "--output", tmp_path / "out"]
    # Ray would end it after a tenth of a second's silence.
    environment = os.environ | {"RAY_DATA_EXECUTION_NO_PROGRESS_TIMEOUT_S": "0.1"}
    subprocess.run(
        [sys.executable, "-c", SLOW_ON_ONE_CORE + SMALL_PARTS, workers, *command, "--ray", address],
        env=environment,
        check=True,
    )
    assert len(list(workers.iterdir())) == 2
