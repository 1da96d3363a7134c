"""Files as people really have them."""

import csv
import gzip
import io
import json
import re
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.cells import cell_text, csv_cell
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows
from tests.support import INPUTS, json_lines, write_csv, write_workbook

THREE = ["Grazie, articolo molto chiaro", "Sei un idiota, sparisci", "Ci vediamo domani in piazza"]


def texts(path, **options):
    return [row.text for row in read_rows(path, ReadOptions(**options))]


@pytest.mark.parametrize(
    ("name", "first_id"),
    [("array.json", 1), ("chat.json", 11), ("pages.jsonl", 21), ("rows.jsonl.gz", 1)],
)
def test_json_of_every_shape_gives_its_comments(name, first_id):
    rows = read_rows(INPUTS / name)
    assert [(int(row.id), row.text) for row in rows] == list(enumerate(THREE, start=first_id))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("notes-column.csv", {}, THREE[:2]),
        ("one-column-tab.csv", {}, ["Prima parte\tseconda parte", THREE[2]]),
        ("space-before-quote.csv", {}, THREE[:2]),
        ("no-header.csv", {"text_column": "1"}, THREE[:2]),
        ("digit-in-heading.tsv", {"text_column": "osservazione"}, THREE[:2]),
        (
            "header-like-row.csv",
            {"text_column": "1"},
            ["Grazie mille", "Sei un idiota", "Commento", THREE[2]],
        ),
    ],
)
def test_an_unusual_table_is_read(name, options, expected):
    assert texts(INPUTS / name, **options) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("blog.xml", "XML and HTML files are not read"),
        ("digit-in-heading.tsv", "line 1: this looks like a header"),
        ("quoted-lines.tsv", "line 3: this is either a row, or the rest of a quoted cell"),
        ("header-like-row.csv", "line 1: this looks like a row"),
        ("no-header.csv", "its number with --text-column"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(name, message):
    with pytest.raises(InputError, match=message):
        read_rows(INPUTS / name)


def test_a_title_is_skipped_aloud(tmp_path, caplog):
    assert texts(write_csv(tmp_path / "a.csv", [["Marzo"], ("id", "text"), (1, "a")])) == ["a"]
    assert re.search("line 1: .*title", caplog.text)


@pytest.mark.parametrize("name", ["piped.csv", "one-column-tab.csv", "chat.json", "rows.jsonl.gz"])
def test_a_pipe_gives_what_the_file_gives(cli, exported, name):
    piped = cli("predict", exported["ami"], "-", stdin=(INPUTS / name).read_bytes())
    assert (
        json_lines(piped.out)
        == json_lines(cli("predict", exported["ami"], INPUTS / name).out)
        != []
    )


def test_a_dotted_path_finds_a_nested_text(tmp_path):
    records = [{"id": n, "snippet": {"top": {"Text": text}}} for n, text in enumerate(THREE)]
    pages = [{"items": records[:2]}, {"items": []}, {"items": records[2:]}]
    (tmp_path / "a.json").write_text("\n".join(json.dumps(page, indent=1) for page in pages))
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    for name, path in (("a.json", "snippet.top.text"), ("a.parquet", "snippet.top.Text")):
        assert texts(tmp_path / name, text_column=path) == THREE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"comments": [{"id": 1, "text": "a"}]}, ["a"]),
        (
            {"comments": [{"type": "reply", "text": "a"}, {"type": "reply", "text": "b"}]},
            ["a", "b"],
        ),
        ({"title": "x", "data": {"comments": [{"body": "a"}]}}, ["a"]),
        ({"text": "a", "entities": [{"type": "bold", "text": "b"}]}, ["a"]),
        ({"a": [{"text": "a"}], "b": [{"text": "b"}]}, ["a", "b"]),
        ({"data": [{"text": "a"}, {"id": 2}]}, ["a"]),
        ([{"data": [{"text": "a"}]}, {"error": "quota"}], ["a"]),
        ({"error": "quota"}, "no column is named text"),
    ],
)
def test_a_list_inside_an_object_is_read(tmp_path, content, expected):
    (path := tmp_path / "a.json").write_text(json.dumps(content))
    if isinstance(expected, list):
        assert texts(path) == expected
    else:
        with pytest.raises(InputError, match=expected):
            texts(path)


def test_a_file_that_is_cut_short_gets_a_message(tmp_path):
    rows = [("id", "text"), *((n, f"frase numero {n}") for n in range(300))]
    book = write_workbook(tmp_path / "a.xlsx", uno=rows).read_bytes()
    packed = gzip.compress(write_csv(tmp_path / "a.csv", rows).read_bytes())
    damaged = book[:2500] + bytes(300) + book[2800:]
    for name, content in (("b.xlsx", book[:3000]), ("c.xlsx", damaged), ("b.csv.gz", packed[:400])):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            read_rows(tmp_path / name)


def test_a_strict_workbook_says_how_to_save_it(tmp_path):
    usual = write_workbook(tmp_path / "a.xlsx", uno=[["text"], ["a"]])
    with zipfile.ZipFile(usual) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            names = (
                b"schemas.openxmlformats.org/spreadsheetml/2006",
                b"purl.oclc.org/ooxml/spreadsheetml",
            )
            new.writestr(name, old.read(name).replace(*names))
    with pytest.raises(InputError, match="Strict Open XML"):
        read_rows(tmp_path / "b.xlsx")


@given(st.text("a=+@;,'\" \t\n", max_size=10))
def test_no_separator_uncovers_a_formula_and_the_text_comes_back(text):
    stream = io.StringIO()
    csv.writer(stream).writerow(["1", csv_cell(text), "0.5"])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(stream.getvalue(), newline=""), delimiter=separator)
        assert not [c for row in rows for c in row if c.lstrip(' "').startswith(("=", "+", "@"))]
    assert cell_text(csv_cell(text)) == text


def test_an_output_opens_in_excel_and_gains_nothing_when_it_is_scored_again(
    cli, exported, tmp_path
):
    source, model = INPUTS / "formula-after-semicolon.csv", exported["ami"]
    assert cli("predict", model, source, "--output", tmp_path / "a.csv").status == 0
    assert cli("predict", model, tmp_path / "a.csv", "--output", tmp_path / "b.csv").status == 0
    for path in (tmp_path / "a.csv", tmp_path / "b.csv"):
        content = path.read_text(encoding="utf-8")
        assert content.startswith("\ufeff") and "1,ciao;'=1+1," in content and "2,'=2+2," in content
        assert texts(path) == texts(source)
