import json
import tracemalloc
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from onlstm_capsule.bulk.resuming import only_writer
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_backend import TorchBackend
from onlstm_capsule.tables.cells import csv_cell
from onlstm_capsule.tables.reader import read_rows
from tests.support import json_lines, made_up_rows, read_csv, write_csv

FORMULAS = ["=1+1", "+39 sole", "-pioggia", "@maria ciao", "\t=A1", " =A1", "'=A1"]
TEXTS = [*FORMULAS, "#N/A", 'su\r\ndue "righe"', "\x07 _x0041_ <r>a</r>", "però 🙂"]


@pytest.fixture
def predict(cli, trained, tmp_path):
    def run(source, name, *options, model="haspeede2"):
        result = cli("predict", trained[model], source, "--output", tmp_path / name, *options)
        result.path = tmp_path / name
        return result

    return run


@pytest.fixture
def awkward(tmp_path):
    rows = [(f"00{n}", text, "vecchia", "-5") for n, text in enumerate(TEXTS)]
    return write_csv(tmp_path / "in.csv", [("ID", "Testo", "Label", "=voti"), *rows], delimiter=";")


@pytest.fixture
def many(tmp_path, monkeypatch):
    monkeypatch.setattr("onlstm_capsule.bulk.scoring.CHUNK_ROWS", 8)
    rows = [(row_id, f"{text}\nè") for row_id, text, _ in made_up_rows(30, 2, 1)]
    return write_csv(tmp_path / "many.csv", [("id", "text"), *rows])


@pytest.fixture
def interrupted(predict, many, monkeypatch):
    def run(name):
        original, chunks = TorchBackend._score, iter(range(99))

        def stopping(*arguments):
            if next(chunks) == 2:
                raise KeyboardInterrupt
            return original(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(TorchBackend, "_score", stopping)
            result = predict(many, name)
        assert result.status == 130
        return result

    return run


def test_every_format_keeps_the_order_the_columns_and_the_scores(predict, awkward, trained):
    hate = Classifier.load(trained["haspeede2"]).probabilities(TEXTS)[:, 1]
    ids = [f"00{n}" for n in range(len(TEXTS))]
    nested = json_lines(predict(awkward, "out.jsonl").path.read_text())
    assert list(nested[0]) == ["id", "Testo", "input_Label", "=voti", "label", "scores"]
    assert [(r["id"], r["Testo"]) for r in nested] == list(zip(ids, TEXTS, strict=True))
    assert [row["scores"]["hate"] for row in nested] == pytest.approx(hate)

    flat = [
        {k: v for k, v in row.items() if k != "scores"}
        | {f"score_{label}": pytest.approx(score) for label, score in row["scores"].items()}
        for row in nested
    ]
    assert parquet.read_table(predict(awkward, "out.parquet").path).to_pylist() == flat
    assert [row.cells for row in read_rows(predict(awkward, "out.xlsx").path)] == flat
    assert [float(r["score_hate"]) for r in read_csv(predict(awkward, "out.csv").path)] == (
        pytest.approx(hate)
    )


def test_a_formula_stays_text_in_a_spreadsheet(predict, awkward):
    sheet = openpyxl.load_workbook(predict(awkward, "out.xlsx").path).active
    assert {cell.data_type for column in "ABCD" for cell in sheet[column]} == {"s"}
    assert [cell.value for cell in sheet["B"][1 : len(FORMULAS) + 1]] == FORMULAS
    rows = read_csv(predict(awkward, "out.csv").path)
    # A spreadsheet may also start a cell after a tab.
    guarded = [f"'{t}".replace("\t", "\t'") if t in FORMULAS else t for t in TEXTS]
    assert [row["Testo"] for row in rows] == guarded
    assert rows[0]["'=voti"] == "-5"


@given(st.text("=+-@' \ta1", max_size=4), st.text("=+-@' \ta1", max_size=4))
def test_the_apostrophe_never_makes_two_texts_one(first, second):
    assert (csv_cell(first) == csv_cell(second)) == (first == second)
    assert csv_cell(first) != csv_cell(f"'{first}")


def test_parquet_columns_keep_their_types(predict, tmp_path):
    table = pa.table(
        {
            "id": [2**60, 2],
            "text": ["sole", "pioggia"],
            "when": [datetime(2026, 3, 1), None],
            "tags": [["a"], []],
            "price": [Decimal("1.50"), None],
            "share": pa.array([float("nan"), 0.5], pa.float32()),
        }
    )
    parquet.write_table(table, source := tmp_path / "in.parquet")
    written = parquet.read_table(predict(source, "out.parquet").path)
    assert written.select(range(5)).equals(table.select(range(5)))
    assert written["share"].type == pa.float32()
    first = json_lines(predict(source, "out.jsonl").path.read_text())[0]
    assert (first["when"], first["tags"], first["share"]) == ("2026-03-01T00:00:00", ["a"], None)
    assert read_rows(predict(source, "out.xlsx").path)[0].id == str(2**60)


def test_a_key_that_first_appears_late_gets_its_column(predict, tmp_path):
    records = [{"id": 1, "text": "a", "n": 1}, {"id": "b", "text": "b", "n": 0.5, "new": {"x": 1}}]
    (source := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    written = parquet.read_table(predict(source, "out.parquet").path).to_pydict()
    assert [written[k] for k in ("id", "n", "new")] == [["1", "b"], [1, 0.5], [None, '{"x": 1}']]


@pytest.mark.parametrize(
    ("last_row", "name", "message"),
    [
        (["3"], "out.csv", "line 3: 1 cells"),
        (["3", "a" * 32_768], "out.xlsx", "line 3: an xlsx cell holds at most 32,767"),
    ],
)
def test_a_bad_last_row_stops_the_run_before_the_model_loads(
    cli, tmp_path, last_row, name, message
):
    source = write_csv(tmp_path / "in.csv", [("id", "text"), ("1", "a"), last_row])
    result = cli("predict", tmp_path / "no-model", source, "--output", tmp_path / name)
    assert result.status == 2 and message in result.err
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_resumed_run_equals_an_unbroken_one(predict, many, interrupted, tmp_path, suffix):
    stopped = interrupted(f"out.{suffix}")
    assert "--resume" in stopped.err and not stopped.path.exists()
    # As a kill in the middle of a write leaves it.
    with (tmp_path / f"out.{suffix}.partial").open("ab") as stream:
        stream.write(b'half a "row\xc3')
    assert "Resuming after 16 rows" in predict(many, stopped.path.name, "--resume").err
    assert stopped.path.read_bytes() == predict(many, f"whole.{suffix}").path.read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet"])
def test_an_interrupted_run_that_cannot_resume_leaves_nothing(predict, many, interrupted, name):
    assert list(interrupted(name).path.parent.iterdir()) == [many]
    assert "--resume needs" in predict(many, name, "--resume").err


def test_only_the_same_run_continues_an_unfinished_one(predict, many, interrupted, tmp_path):
    interrupted("out.csv")
    before = (tmp_path / "out.csv.partial").read_bytes()
    assert "16 rows of an unfinished run" in predict(many, "out.csv").err
    assert "its model" in predict(many, "out.csv", "--resume", model="ami").err
    assert "its options" in predict(many, "out.csv", "--resume", "--threshold", 0.2).err
    with only_writer(tmp_path / "out.csv"):
        assert "Another run" in predict(many, "out.csv", "--resume").err
    many.write_bytes(many.read_bytes().replace(b"sole", b"mare"))
    assert "its input" in predict(many, "out.csv", "--resume").err
    assert (tmp_path / "out.csv.partial").read_bytes() == before


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_memory_does_not_grow_with_the_rows(predict, tmp_path, monkeypatch, name):
    monkeypatch.setattr("onlstm_capsule.bulk.scoring.CHUNK_ROWS", 50)
    monkeypatch.setattr(TorchBackend, "_run", lambda _, batch, half: np.zeros((len(batch), 2)))

    def peak(count):
        rows = [("id", "text", "note"), *((n, "sole", "a" * 5000) for n in range(count))]
        source = write_csv(tmp_path / "in.csv", rows)
        tracemalloc.start()
        assert predict(source, name, "--overwrite").status == 0
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    # The larger file has 9 MB more.
    assert peak(2000) < peak(200) + 1_000_000
