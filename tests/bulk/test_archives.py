import gzip
import json
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.parquet import read_parquet, spans
from tests.support import json_lines, read_csv, write_csv


@pytest.fixture
def predict(cli, exported):
    return lambda *arguments: cli("predict", exported["haspeede2"], *arguments)


@pytest.fixture
def archive(tmp_path):
    (folder := tmp_path / "in [1]" / "2025").mkdir(parents=True)
    write_csv(folder / "a.CSV", [("id", "Testo"), (1, "sole"), (2, "pioggia")], delimiter=";")
    row = {"id": "1", "testo": "oggi sole", "source_file": "app"}
    (folder.parent / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    for name in ("_SUCCESS", ".old.csv", "logo.png"):
        (folder / name).write_text("text\nno\n")
    return folder.parent


def test_a_folder_gives_what_its_files_give_and_names_each(predict, archive, tmp_path):
    files = [archive / "2025" / "a.CSV", archive / "b.jsonl.gz"]
    alone = [(str(f), row["id"], row["label"]) for f in files for row in json_lines(predict(f).out)]
    result = predict(archive, "--output", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert list(rows[0])[:5] == ["id", "source_file", "Testo", "input_source_file", "label"]
    assert [(row["source_file"], row["id"], row["label"]) for row in rows] == alone
    assert "3 hidden or other files are not read" in result.err


def test_a_pattern_takes_only_what_it_matches(predict, archive, tmp_path):
    rows = json_lines(predict(tmp_path / "**" / "*.CSV").out)
    assert [row["Testo"] for row in rows] == ["sole", "pioggia"]
    assert "no file of comments" in predict(tmp_path / "*.xlsx").err


def test_a_bad_file_stops_the_work_and_no_input_is_replaced(predict, archive, tmp_path):
    own = write_csv(archive / "c.csv", [("id", "voto"), (1, 2)])
    result = predict(archive, "--output", tmp_path / "out.csv")
    assert (result.status, "c.csv" in result.err, list(tmp_path.glob("out*"))) == (2, True, [])
    write_csv(own, [("id", "testo"), (1, "ciao")])
    assert "among the input's files" in predict(archive, "--output", own, "--overwrite").err


def test_parquet_columns_keep_the_types_that_their_files_agree_on(predict, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, votes in (("a", 1), ("b", "molti")):
        table = pa.table({"text": ["sole"], "price": [Decimal("1.5")], "votes": [votes]})
        parquet.write_table(table, folder / f"{name}.parquet")
    assert predict(folder, "--output", tmp_path / "out.parquet").status == 0
    scored = parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (scored["price"], scored["votes"]) == ([Decimal("1.5")] * 2, ["1", "molti"])


@given(st.integers(50, 1500), st.integers(200, 1300), st.sets(st.integers(0, 1200), max_size=9))
def test_the_spans_of_a_parquet_file_make_the_whole(tmp_path_factory, group_rows, size, gaps):
    path, texts = tmp_path_factory.getbasetemp() / "spans.parquet", [*map(str, range(1, 1201))]
    cells = list(texts)
    for place in gaps:
        cells.insert(place, None)
    parquet.write_table(pa.table({"text": cells}), path, row_group_size=group_rows)
    rows = [row for own in spans(path, size) for row in read_parquet(path, "", ReadOptions(), *own)]
    assert [row.text for row in rows] == [row.id for row in rows] == texts


@pytest.mark.parametrize(("remembered", "scorings"), [(3, 3), (2, 4)])
def test_a_text_that_is_remembered_is_not_scored_again(predict, monkeypatch, remembered, scorings):
    texts = ["sole", "oggi", "sole", "pioggia", "sole", "oggi"]
    scored, score = [], OnnxBackend._run
    options = [part for text in texts for part in ("--text", text)]
    expected = json_lines(predict(*options).out)
    monkeypatch.setattr("onlstm_capsule.bulk.scoring.CHUNK_ROWS", 1)
    monkeypatch.setattr("onlstm_capsule.bulk.repeats.REMEMBERED_TEXTS", remembered)
    monkeypatch.setattr(OnnxBackend, "_run", lambda own, b: scored.extend(b) or score(own, b))
    given = json_lines(predict(*options).out)
    assert len(scored) == scorings
    assert [row["scores"] for row in given] == [pytest.approx(row["scores"]) for row in expected]
