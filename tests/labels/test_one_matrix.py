"""Every command reads the same labels from a file, and pools files by one rule."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.columns import is_approval
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models import cache
from onlstm_capsule.tables.columns import ReadOptions
from tests.support import FILLER, INPUTS, made_up_rows, matrix_of, read_csv, rule_of, write_csv

FILES = INPUTS / "labels"
LABELS = ["toxicity", "hate", "misogyny"]
RULE = rule_of(task_for(LABELS, multi_label=True))
CELLS = {
    ("toxicity", "hate"): ["1", "0", "sì", "no", "", "-1"],
    ("label",): ["ok", "Hate", "toxicity", "", "-1"],
    ("etichette",): ["hate|toxicity", "misogyny", "ok", ""],
    ("hate",): ["1", "0", "0,7", ""],
}


class Seen(BaseException):
    """Stops a command once it has read its labels."""


def known(matrix):
    """Each row's labels, among those that the file names."""
    table = matrix.table[:, [matrix.labels.index(name) for name in matrix.named]]
    return {
        row.text: {
            k.lower(): flag for k, flag in zip(matrix.named, own, strict=True) if flag == flag
        }
        for row, own in zip(matrix.rows, table, strict=True)
    }


@st.composite
def tables(draw):
    columns = draw(st.sampled_from(list(CELLS)))
    rows = draw(st.lists(st.tuples(*[st.sampled_from(CELLS[columns])] * len(columns)), max_size=5))
    rows += [(cell,) * len(columns) for cell in CELLS[columns][:2]]
    return [("text", "group", *columns), *((f"oggi {n}", "a", *row) for n, row in enumerate(rows))]


@settings(max_examples=16, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables())
def test_every_command_sees_the_same_matrix(cli, adapter, tmp_path, table):
    path, out = write_csv(tmp_path / "a.csv", table), tmp_path / "out"
    named = [part for name in table[0][2:] for part in ("--label-column", name)]
    read, seen = LabelReader.read, []

    def watched(*arguments):
        seen.append(known(read(*arguments)))
        raise Seen

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LabelReader, "read", watched)
        for command in (
            ["evaluate", adapter, path],
            ["audit", adapter, path],
            ["adapt", adapter, path, "--output", out],
            ["review", adapter, path, "--doubtful", 1, "--output", tmp_path / "b.csv"],
            ["train", "custom", "--data", path, "--output", out],
        ):
            with suppress(Seen):
                cli(*command, *named)
    assert seen == [known(matrix_of([path], RULE, ReadOptions(label_columns=table[0][2:])))] * 5


def test_only_a_whole_name_means_approval():
    assert all(map(is_approval, ["approvato", "Approved", "is_published"]))
    assert not any(map(is_approval, ["pubblicità", "pubblico", "da_approvare"]))
    matrix = matrix_of([FILES / "ads.csv"], RULE, ReadOptions(label_columns=["pubblicità"]))
    cells = [float(row["pubblicità"] in ("1", "sì")) for row in read_csv(FILES / "ads.csv")]
    assert matrix.named == ("pubblicità",) and matrix.table[:, -1].tolist() == cells


def test_a_column_that_looks_reversed_stops_until_its_direction_is_given(cli, adapter, tmp_path):
    rows = [(text, 0) for _, text, _ in made_up_rows(20, 2, 1)]
    rows += [(f"oggi casa mare {word}", 1) for word in FILLER]
    table = write_csv(tmp_path / "a.csv", [("text", "visibile"), *rows])
    column = ("--label-column", "visibile")
    for command in (["evaluate"], ["adapt", "--output", tmp_path / "out"]):
        result = cli(*command, adapter, table, *column)
        assert result.status == 2 and "--neutral-label 1" in result.err
    result = cli("evaluate", adapter, table, *column, "--neutral-label", 1, "--json")
    assert json.loads(result.out)["score"] > 0.9


def test_the_latest_decision_counts_whatever_the_order_of_the_files():
    months = [FILES / "feedback-dec.csv", FILES / "feedback-jan.csv"]
    forward, backward, twice = (
        known(matrix_of(f, RULE)) for f in (months, months[::-1], months * 2)
    )
    assert forward == backward == twice
    changed = {row["text"] for row in read_csv(months[0])} & {
        row["text"] for row in read_csv(months[1])
    }
    assert changed and all(forward[text]["toxicity"] == 1 for text in changed)
    assert len(matrix_of(months, RULE).rows) == len(forward)


def test_files_of_different_shapes_go_together_and_an_unfilled_sheet_is_skipped(tmp_path, caplog):
    sheet = write_csv(tmp_path / "a.csv", [("text", "label", "review_order"), ("a", "", 1)])
    files = [FILES / "approvato.csv", FILES / "feedback-jan.csv"]
    options = ReadOptions(label_columns=["approvato"])
    pooled = matrix_of([*files, sheet], RULE, options)
    assert len(pooled.rows) == sum(len(read_csv(file)) for file in files)
    assert "nobody has filled in" in caplog.text
    with pytest.raises(InputError, match="no column is named 'approvata'"):
        matrix_of(files, RULE, ReadOptions(label_columns=["approvata"]))


def test_the_real_model_reads_the_sample_files_rightly(real_models, cli, monkeypatch):
    model = "moderation"
    monkeypatch.setenv(cache.CACHE_VARIABLE, real_models(model)[cache.CACHE_VARIABLE])

    def report(name, *options):
        return json.loads(cli("evaluate", model, FILES / name, *options, "--json").out)

    assert report("approvato.csv", "--label-column", "approvato")["score"] == 1
    classes = report("two-columns.csv")["classes"]
    assert {name for name, own in classes.items() if own["f1"] is not None} == {
        "threat",
        "misogyny",
    }
    flood = cli("predict", model, INPUTS / "files" / "emoji-flood.csv")
    assert len(flood.out.splitlines()) == len(read_csv(INPUTS / "files" / "emoji-flood.csv"))
