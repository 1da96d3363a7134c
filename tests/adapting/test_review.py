import json

import numpy as np
import openpyxl
import pytest

from onlstm_capsule.adapting.choosing import choose_next
from onlstm_capsule.adapting.features import Features
from onlstm_capsule.tables.reader import read_rows
from tests.support import FILLER, made_up_rows, read_csv, write_csv


def chosen(texts, places, scores, count):
    features = Features([np.array([[x]]) for x in places], [np.zeros((1, 1))] * len(texts))
    return choose_next(texts, features, np.array(scores)[:, None], count)


def test_the_next_rows_are_varied_and_crowd_where_the_model_is_unsure():
    places, scores = [0.0, 0.1, 0.2, 5.0, 5.1, 5.2, 9.0, 9.1], [0.5] * 6 + [0.0001] * 2
    assert sorted(chosen(FILLER, places, scores, 2)) == [1, 4]


def test_a_near_repeat_is_never_chosen():
    long = "il treno per il mare parte domani mattina dalla stazione"
    texts = [long, f"@anna {long.upper()}!", f"{long} ok", "pane e libro", "🙂"]
    found = sorted(chosen(texts, [0.0, 1.0, 2.0, 3.0, 4.0], [0.5] * 5, 9))
    assert found[1:] == [3, 4]


def test_a_sheet_is_filled_in_and_learnt_and_its_rows_do_not_come_again(cli, adapter, tmp_path):
    rows = [(i, text, "=2+2", "vecchia") for i, text, _ in made_up_rows(200, 3, 9)]
    pool = write_csv(tmp_path / "pool.csv", [("id", "commento", "autore", "label"), *rows])
    sheet, out = tmp_path / "next.xlsx", tmp_path / "out"
    assert cli("review", adapter, pool, "--next", 30, "--output", sheet).status == 0
    book = openpyxl.load_workbook(sheet)
    header, *lines = book.active.rows
    assert [cell.value for cell in header][:5] == ["id", "text", "label", "autore", "earlier_label"]
    assert {(line[2].value, line[3].data_type) for line in lines} == {(None, "s")}
    (rule,) = book.active.data_validations.dataValidation
    assert "C2" in rule.sqref and lines[0][1].alignment.wrap_text and "|" in header[-1].value
    assert [cell.value for (cell,) in book["choices"].rows] == [
        "ok",
        "toxicity",
        "hate",
        "misogyny",
    ]
    for line in lines[:26]:
        line[2].value = "spam" if "mare" in line[1].value else "ok"
    book.save(sheet)

    assert cli("review", adapter, pool, "--next", 30, "--output", sheet).status == 2
    result = cli("adapt", adapter, sheet, "--output", out, "--json")
    assert json.loads(result.out)["spam"]["rows"] == 26
    cli("review", out, pool, "--next", 200, "--output", tmp_path / "more.csv")
    later = {row.text for row in read_rows(tmp_path / "more.csv")}
    assert later and not later & {line[1].value for line in lines[:26]}


@pytest.mark.parametrize("kind", ["weights", "export"])
def test_flipped_labels_are_the_most_doubtful(cli, trained, exported, tmp_path, kind):
    flipped, names = {"9003", "9020", "9047"}, ("not_hate", "hate")
    rows = [(i, text, names[y ^ (i in flipped)]) for i, text, y in made_up_rows(60, 2, 9)]
    table = write_csv(tmp_path / "labels.csv", [("id", "text", "label"), *rows])
    model = (trained if kind == "weights" else exported)["haspeede2"]
    cli("review", model, table, "--doubtful", 3, "--output", tmp_path / "doubtful.csv")
    found = {row["id"]: row["suggestion"] for row in read_csv(tmp_path / "doubtful.csv")}
    assert found == {"9003": "hate", "9020": "not hate", "9047": "hate"}


@pytest.mark.parametrize("options", [[], ["--next", 1, "--doubtful", 1]])
def test_review_needs_one_of_its_two_jobs(cli, tmp_path, options):
    result = cli("review", "model", "in.csv", "--output", tmp_path / "out.csv", *options)
    assert result.status == 2 and "either --next N or --doubtful N" in result.err
