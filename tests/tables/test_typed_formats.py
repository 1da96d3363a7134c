import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows
from tests.support import write_workbook

HEADER = ["Id", "Commento", "Data"]
DAY = datetime(2026, 3, 1)


def pairs(path, **options):
    return [(row.id, row.text) for row in read_rows(path, ReadOptions(**options))]


def edit_sheet_xml(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in parts[sheet]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {sheet: parts[sheet].replace(old, new)}).items():
            archive.writestr(name, content)


def test_a_sheet_with_a_title_and_gaps_reads_like_a_clean_one(tmp_path):
    rows = [["Commenti"], [], HEADER, ["007", " su\ndue ", DAY], [None, " "], [8, 100], [9]]
    path = write_workbook(tmp_path / "a.XLSX", uno=rows)
    assert pairs(path) == [("007", " su\ndue "), ("8", "100"), ("9", "")]
    first = read_rows(path)[0]
    assert (first.cells["Data"], first.place) == (DAY, f"{path}, row 4")


def test_an_id_keeps_the_zeros_that_its_format_shows(tmp_path):
    book = openpyxl.load_workbook(write_workbook(tmp_path / "a.xlsx", uno=[HEADER, [7, "a"]]))
    book.active["A2"].number_format = "0000"
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == [("0007", "a")]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ('<c r="B2"><f>D</f><v /></c>', "=D"),
        ('<c r="B2" t="e"><f>D</f><v>#NAME?</v></c>', "=D"),
        ('<c r="B2"><f>1+1</f><v>2</v></c>', "=1+1"),
        ('<c r="B2" t="str"><f>TRIM(Z2)</f><v>ciao</v></c>', "ciao"),
    ],
)
def test_a_comment_taken_for_a_formula_reads_as_typed(tmp_path, stored, text):
    path = write_workbook(tmp_path / "a.xlsx", uno=[HEADER, ["=ROW()", "=D"]])
    edit_sheet_xml(path, '<c r="B2"><f>D</f><v /></c>', stored)
    edit_sheet_xml(path, "<f>ROW()</f><v />", "<f>ROW()</f><v>2</v>")
    assert pairs(path) == [("2", text)]


def test_a_wrong_recorded_size_drops_no_row(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", uno=[HEADER, [1, "a"], [2, "b"]])
    edit_sheet_xml(path, 'ref="A1:C3"', 'ref="A1:C2"')
    assert pairs(path) == [("1", "a"), ("2", "b")]


def test_the_sheet_is_the_only_one_with_texts_or_the_one_named(tmp_path, caplog):
    sheets = {"note": [["Leggimi"]], "marzo": [HEADER, [1, "a"]]}
    assert pairs(write_workbook(tmp_path / "a.xlsx", **sheets)) == [("1", "a")]
    assert "only the sheet 'marzo'" in caplog.text
    path = write_workbook(tmp_path / "a.xlsx", **sheets, aprile=[HEADER, [2, "b"]])
    assert pairs(path, sheet="Aprile") == [("2", "b")]
    with pytest.raises(InputError, match="'marzo', 'aprile' all hold texts"):
        pairs(path)
    with pytest.raises(InputError, match="no sheet 'maggio'"):
        pairs(path, sheet="maggio")
    with pytest.raises(InputError, match=r"--text-column\. Found: 'Leggimi'"):
        pairs(path, sheet="note")


def test_parquet_keeps_its_ids_and_reads_null_as_an_empty_cell(tmp_path):
    table = pa.table({"ID": [2**60, None, 3], "Testo": ["a", None, None]})
    parquet.write_table(table, tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == [(2**60, "a"), (3, "")]
