import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows
from tests.support import gold_of

ROWS = [("007", '"Piove", dice; però no', "1"), ("8", "++ sole\u2028oggi ", "0"), ("9", "NA", "1")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def write_and_read(content, name="rows.tsv", **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(folder / name, ReadOptions(**options))

    return write_and_read


def literal(rows, newline="\n"):
    return newline.join("\t".join(row) for row in rows)


def quoted(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


HEADED = [("id", "text", "hs"), *ROWS]
FORMS = {
    "literal quotes": literal(HEADED),
    "no header": literal(ROWS),
    "crlf and a space in the header": literal([("id", "text ", "hs"), *ROWS], "\r\n"),
    "cr": literal(HEADED, "\r"),
    "byte-order mark": "\ufeff" + literal(HEADED),
    "capitals": literal([("ID", "Text", "HS"), *ROWS]),
    "empty rows": "\n" + literal(HEADED, "\n\n\t\t\n"),
    "title": "Commenti di marzo\t\t\n\n" + literal(HEADED),
    "other order": literal([row[::-1] for row in HEADED]),
    "csv quotes": quoted(HEADED, delimiter="\t"),
    "csv quotes and no header": quoted(ROWS, delimiter="\t"),
    "all quoted": quoted(HEADED, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas": quoted(HEADED),
    "semicolons": quoted(HEADED, delimiter=";"),
    "semicolons and no header": quoted(ROWS, delimiter=";"),
    "italian names": quoted([("Codice", "Testo del commento", "Etichetta"), *ROWS], delimiter=";"),
    "a title that is a column's name": "Commenti;;\r\n" + quoted(HEADED, delimiter=";"),
    "a title with a comma": "Commenti, marzo\n" + quoted(HEADED),
    "excel's separator line": "sep=;\r\n" + quoted(HEADED, delimiter=";"),
    "empty columns": quoted([("", *row, "", "") for row in HEADED]),
    "jsonl": "\n\n".join(json.dumps({"id": i, "Text": t, "hs": int(y)}) for i, t, y in ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    rows = read(FORMS[form])
    labelled = zip(rows, gold_of(rows, HATE_SPEECH), strict=True)
    assert [(row.id, row.text, str(gold)) for row, gold in labelled] == ROWS


def test_an_open_quote_does_not_swallow_the_next_rows(read):
    rows = [("1", '"aperta', "0"), ("2", "in mezzo", "1"), ("3", 'chiusa"', "0")]
    assert [row.text for row in read(literal(rows))] == [text for _, text, _ in rows]


def test_a_wholly_quoted_headline_keeps_its_quotes(read):
    assert read('1\t"Tutti al mare"\t0\t0')[0].text == '"Tutti al mare"'


def test_a_quoted_cell_may_hold_a_line_break(read):
    rows = read(quoted([("id", "text", "hs"), ("1", "su\ndue", "0"), ROWS[2]], delimiter="\t"))
    assert [(row.text, row.place[-6:]) for row in rows] == [("su\ndue", "line 2"), ("NA", "line 4")]


texts = st.lists(st.text('ab ",;è\x85\\', max_size=6), min_size=1, max_size=5)


@given(texts, st.sampled_from("\t,;"))
def test_whatever_a_csv_writer_wrote_comes_back(read, texts, separator):
    rows = [("id", "text"), *enumerate(texts)]
    assert [row.text for row in read(quoted(rows, delimiter=separator))] == texts


@given(texts)
def test_literal_quotes_come_back(read, texts):
    texts = [*texts, 'una "citazione"']
    rows = [(str(index), text, "0") for index, text in enumerate(texts)]
    assert [row.text for row in read(literal(rows))] == texts


def test_plain_lines_are_numbered_by_line(read):
    rows = read("uno, due\n\n{tre}\n", "rows.txt")
    assert [(row.id, row.text) for row in rows] == [("1", "uno, due"), ("3", "{tre}")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "id\ttext\ths\n1\tuno\t0\n2\tdue\n", "line 3: 2 cells where line 1 has 3"),
        ("a.tsv", '1\t"uno\t0\n2\tdue\n3\ttre"\t1\n', "line 2: 2 cells"),
        ("a.tsv", "1\tuno\t0\nid\ttext\ths\n2\tdue\t1", "line 1: this looks like a row"),
        ("a.tsv", "id\ttext\n1\tuno\nid\ttext\n", "line 3: the header appears again"),
        ("a.tsv", "text\tText\nuno\tdue", "two columns are named 'text'"),
        ("a.tsv", "id\tautore\tnota\n1\tx\tuno", "--text-column. Found: 'id', 'autore', 'nota'"),
        ("a.tsv", "1\tx\tuno", "line 1: without a header"),
        ("a.csv", "post,commento\nuno,due", "'post' or 'commento'. Choose with --text-column"),
        ("a.csv", 'id,text\n1,"uno\n2,due', "line 2: a cell is badly quoted"),
        ("a.tsv", "id\ttext\n1\tperò".encode("cp1252"), "line 2: not UTF-8"),
        ("a.jsonl", '{"text": "uno"}\n{"text"', "line 2: not one JSON object"),
        ("a.jsonl", "[1]", "line 1, item 1: expected an object"),
        ("a.jsonl", '{"id": 1}', "line 1: no column is named text"),
        ("a.jsonl", '{"text": 1}', 'line 1: "text" must be a string'),
        ("a.jsonl", '{"text": "a", "b": "\\ud83d"}', "line 1: a column is not valid Unicode"),
        ("a.xlsx", "id,text", "not an xlsx workbook"),
        ("a.parquet", "id,text", "not a Parquet file"),
        ("a.xls", "id,text", "Save it as xlsx or CSV"),
        ("a.jsonl", '{"id": [], "text": "uno"}', '"id" must be'),
        ("a.jsonl", '{"text": "uno", "Text": "due"}', "letter case"),
        ("a.jsonl", '{"text": "mezza emoji \\ud83d"}', "line 1: the text is not valid Unicode"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(read, name, content, message):
    with pytest.raises(InputError) as error:
        read(content, name)
    assert name in str(error.value) and message in str(error.value)


def test_columns_with_other_names_are_given(read):
    content = "Elenco\nn;Post;Nota;Voto\n5;a;b;1"
    (row,) = read(content, "a.csv", text_column="nota", id_column="N", label_columns=["voto"])
    assert (row.id, row.text, gold_of([row], HATE_SPEECH)) == ("5", "b", [1])
    assert row.cells == {"n": "5", "Post": "a", "Nota": "b", "Voto": "1"}
    with pytest.raises(InputError, match=r"line 2: no column is named 'numero'.*: 'n', 'Post'"):
        read(content, "a.csv", text_column="nota", id_column="numero")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_never_guessed(read, encoding):
    content = ("id;testo\n" + "1;a\n" * 5000 + "2;però").encode(encoding)
    assert read(content, "a.csv", encoding=encoding)[-1].text == "però"
    with pytest.raises(InputError, match=r"line (1|5002): not UTF-8.*--encoding"):
        read(content, "a.csv")
    with pytest.raises(InputError, match="not a known encoding"):
        read(content, "a.csv", encoding="latino")


def test_a_table_of_one_column_keeps_its_commas_and_loses_its_quoting(read):
    rows = read('Testo\nuno, due; tre\n"su\ndue"\n"a, b"\n', "a.csv")
    assert [row.text for row in rows] == ["uno, due; tre", "su\ndue", "a, b"]


def test_a_plain_line_is_not_taken_for_a_header(read):
    lines = ["messaggio", "bel video, commento", "va bene"]
    assert [row.text for row in read("\n".join(lines), "a.txt")] == lines


def test_a_text_without_a_header_is_not_taken_for_one(read):
    assert [row.text for row in read("1\tcommento\t0\n2\tdue\t1")] == ["commento", "due"]


@pytest.mark.parametrize("excess", [1, 10**5, 10**7])
@pytest.mark.parametrize(
    ("name", "form"),
    [("a.csv", "id,text\n1,%s"), ("a.txt", "a\n%s"), ("a.jsonl", '\n{"text":"%s"}')],
)
def test_a_text_may_reach_the_limit_but_not_pass_it(read, name, form, excess):
    assert len(read(form % ("a" * MAX_TEXT_CHARACTERS), name)[-1].text) == MAX_TEXT_CHARACTERS
    with pytest.raises(InputError, match=r"line 2: .*limit.* 100,000"):
        read(form % ("a" * (MAX_TEXT_CHARACTERS + excess)), name)


def test_the_two_ami_columns_make_three_classes(read):
    rows = read("1\ta\t0\t0\n2\tb\t1\t0\n3\tc\t1\t1\n4\td\t0\t1")
    assert gold_of(rows[:3], MISOGYNY) == [0, 1, 2]
    with pytest.raises(InputError, match="line 4: no class has misogynous=0, aggressiveness=1"):
        gold_of(rows, MISOGYNY)


def test_labels_may_be_names_in_any_case_or_indices(read):
    rows = read("text,label\na, HATE\nb,0\nc,1.0", "rows.csv")
    assert gold_of(rows, HATE_SPEECH) == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\ths\na\t2", "'2' is not one of not_hate, hate"),
        ("text\ths\na\t", "no row is labelled"),
        ("text\tlabel\na\tspam", "'spam' is not one of not_hate, hate"),
        ("text\tmisogynous\na\t1", "a 0/1 column for hs"),
    ],
)
def test_an_unusable_label_names_its_row(read, content, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        gold_of(read(content), HATE_SPEECH)
