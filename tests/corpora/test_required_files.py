import functools
import hashlib
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from onlstm_capsule.configuration.corpus_spec import load_spec, spec_names
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.corpora.required_files import RequiredFile
from onlstm_capsule.files import file_digest, read_json
from onlstm_capsule.labels.classes import ClassRules
from tests.support import FULL, read_csv, write_csv

CONTENT = b"text,hate\nciao,0\n"


@pytest.fixture
def source(tmp_path):
    (served := tmp_path / "served").mkdir()
    (served / "rows.csv").write_bytes(CONTENT)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def command(folder, address, content=CONTENT, save_as="forum/rows.csv"):
    download = {"address": address, "sha256": hashlib.sha256(content).hexdigest()}
    spec = {"title": "Forum", "credit": "Made up", "source": "a test", "preparation": "Ask."}
    spec |= {"file": "forum/rows.csv", "labels": {"hate": {"column": "hate"}}}
    spec["downloads"] = [download | {"save_as": save_as}]
    (path := folder / "forum.yaml").write_text(json.dumps(spec))
    mixture = f"data.mixture={{'{path}': null}}"
    return "corpora", FULL["haspeede2"], "--data", folder / "data", "--set", mixture


def test_every_file_is_listed_with_where_it_is_or_how_to_get_it(cli, corpora):
    lines = cli("corpora", "ami", "--data", corpora).out.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("ami:")] == ["found"] * 2
    assert "written-italian: bundled" in lines
    assert "edos: MISSING edos_labelled_aggregated.csv. --download fetches it." in lines
    assert any(line.startswith("ami-templates: MISSING") and "github" in line for line in lines)


def test_a_missing_file_is_fetched_once_and_only_when_asked(cli, source, tmp_path):
    arguments, path = command(tmp_path, f"{source}/rows.csv"), tmp_path / "data/forum/rows.csv"
    assert "forum: MISSING" in cli(*arguments).out and not path.exists()
    assert "forum: found" in cli(*arguments, "--download").out and path.read_bytes() == CONTENT
    path.write_text("mine")
    assert cli(*arguments, "--download").status == 0 and path.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("rows.csv", {"content": b"other"}, "another file"),
        ("gone.csv", {}, "404"),
        ("rows.csv", {"save_as": "../forum/rows.csv"}, "save_as"),
    ],
)
def test_a_bad_download_leaves_nothing(cli, source, tmp_path, name, changes, cause):
    result = cli(*command(tmp_path, f"{source}/{name}", **changes), "--download")
    assert result.status == 2 and cause in result.err and not (tmp_path / "data").exists()


def test_each_download_is_saved_where_its_spec_looks():
    for spec in map(load_spec, spec_names()):
        patterns = {split.file or spec.file for split in spec.splits.values()} | {*spec.more_files}
        fetched = [RequiredFile(spec, pattern, None).download for pattern in patterns]
        assert not spec.downloads or sorted(map(repr, fetched)) == sorted(map(repr, spec.downloads))


def test_a_run_records_the_digests_of_its_files(trained, corpora):
    recorded = read_json(trained["ami"] / "metrics.json")["file_digests"]["ami"]
    assert file_digest(corpora / "AMI2020_training_raw.tsv") in recorded


def examples(name, folder):
    spec = load_spec(name)
    return read_split(spec, "train", folder, ClassRules.of_spec(spec))


def test_the_translations_are_read_in_their_sources_form(tmp_path):
    spec = load_spec("jigsaw-translated")
    toxic = next(r for r in read_csv(spec.folder / spec.model_labels) if r["toxicity"] == "1")
    (tmp_path / "jigsaw").mkdir()
    lines = ["\tcomment_text\ttoxic", 'a1\t"Ciao" a tutti\t0', f"{toxic['id']}\tTaci\t1"]
    (tmp_path / spec.downloads[0].save_as).write_text("\n".join(lines))
    found = [(row.text, row.label[0]) for row in examples(spec.name, tmp_path)]
    assert found == [('"Ciao" a tutti', 0), ("Taci", 1)]


def test_youtubes_kinds_become_labels(tmp_path):
    kinds = ["0. appropriato", "1. inappropriato", "2. offensivo", "3. violento"]
    write_csv(
        tmp_path / load_spec("youtube").file, [("Testo", "Tipo"), *zip("abcd", kinds, strict=True)]
    )
    labels = [row.label for row in examples("youtube", tmp_path)]
    assert labels == [(0, 0), (None, 0), (1, 0), (1, 1)]
