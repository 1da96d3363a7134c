import json
import re
import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from onlstm_capsule.files import read_json
from tests.support import browser_page, made_up_rows, write_csv

HOSTILE = "<img src=x onerror=alert(1)> [a](b) *c* \x1b[2J"


def audited(cli, *arguments):
    result = cli("audit", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def shares(part):
    return [(part[kind]["rows"], part[kind]["right"]) for kind in ("harmful", "harmless")]


@pytest.mark.parametrize("form", ["trained", "exported"])
def test_hatecheck_shows_apart_the_groups_that_a_model_learnt(cli, request, hatecheck, form):
    result = audited(cli, request.getfixturevalue(form)["haspeede2"], hatecheck)
    assert shares(result["everything"]["overall"]) == [(5, 3 / 5), (4, 3 / 4)]
    taught = result["trained_for"]
    assert taught["groups"] == ["immigrants", "Muslims"]
    assert shares(taught["overall"]) == [(3, 1), (3, 2 / 3)]
    assert taught["overall"]["macro_f1"] == pytest.approx((6 / 7 + 4 / 5) / 2)
    assert shares(taught["functionalities"]["counter_quote_nh"]) == [(0, None), (1, 0)]
    assert shares(result["groups"]["women"]) == [(2, 0), (0, None)]


def test_a_misogyny_model_is_held_to_women_unless_told_otherwise(cli, trained, hatecheck):
    assert audited(cli, trained["ami"], hatecheck)["trained_for"]["groups"] == ["women"]
    named = audited(cli, trained["ami"], hatecheck, "--trained-for", "MUSLIMS")
    assert named["trained_for"]["groups"] == ["Muslims"]
    assert "is not one of" in cli("audit", trained["ami"], hatecheck, "--trained-for", "x").err


def test_a_threshold_moves_the_flags_and_not_the_ranking(cli, exported, hatecheck):
    usual = audited(cli, exported["haspeede2"], hatecheck)
    eager = audited(cli, exported["haspeede2"], hatecheck, "--threshold", 0)
    assert shares(eager["everything"]["overall"]) == [(5, 1), (4, 0)]
    assert eager["aucs"] == usual["aucs"]


def test_templates_give_subtask_b_once_the_tweets_are_beside_them(cli, trained, templates, corpora):
    alone = audited(cli, trained["ami"], templates)
    assert alone["subtask_b"] is None and list(alone["groups"]) == ["mia nonna", "zia"]
    scored = sum(rows for rows, _ in shares(alone["everything"]["overall"]))
    assert 0 < scored == 24 - alone["left_out"] < 24
    shutil.copy(corpora / "AMI2020_test_raw_gold.tsv", templates.parent)
    assert audited(cli, trained["ami"], templates)["subtask_b"] > 0.9
    printed = " ".join(cli("audit", trained["ami"], templates).out.split())
    assert "not the official test set" in printed


def test_a_users_file_gets_the_same_figures(cli, exported, tmp_path, own_rows):
    result = audited(cli, exported["haspeede2"], write_csv(tmp_path / "a.csv", own_rows))
    assert shares(result["groups"]["sardi"]) == [(0, None), (2, 0.5)]
    assert result["aucs"]["Rom"] == {"subgroup": 0.5, "bpsn": 0.5, "bnsp": 1}
    assert result["real_auc"] == pytest.approx(5 / 6)


def test_an_unknown_gold_label_names_its_row(cli, exported, hatecheck):
    hatecheck.write_text(hatecheck.read_text().replace("non-hateful,Muslims", "forse,Muslims"))
    result = cli("audit", exported["haspeede2"], hatecheck)
    assert result.status == 2 and "5: label_gold is 'forse'" in result.err


@pytest.mark.slow
def test_a_groups_name_stays_text_in_the_terminal_the_page_and_the_card(
    cli, trained, tmp_path, own_rows
):
    file = write_csv(tmp_path / "a.csv", [*own_rows, ("oggi", "hate", HOSTILE)])
    printed = cli("audit", trained["haspeede2"], file, "--report", tmp_path / "a.html").out
    assert "\x1b" not in printed and "\\x1b[2J" in printed
    cli("card", trained["haspeede2"], "--output", tmp_path, "--audit", file)
    card = MarkdownIt().enable("table").render((tmp_path / "README.md").read_text())
    with browser_page() as page:
        for content in ((tmp_path / "a.html").read_text(), card):
            page.set_content(content)
            assert HOSTILE in page.locator("tr > :first-child").all_text_contents()
            assert page.locator("img").count() == 0


def test_a_card_keeps_its_audits_when_it_is_written_again(
    cli, trained, tmp_path, hatecheck, templates
):
    run = shutil.copytree(trained["ami"], tmp_path / "run")
    assert "Its bias has not been measured" in (run / "README.md").read_text()
    record = (run / "metrics.json").read_bytes()
    for file in (hatecheck, templates):
        assert cli("card", run, "--output", run, "--audit", file).status == 0
    assert (run / "metrics.json").read_bytes() == record
    assert read_json(run / "audits.json")["hatecheck"] == audited(cli, run, hatecheck)
    cli("card", run, "--output", tmp_path / "copy")
    card = (tmp_path / "copy" / "README.md").read_text()
    audits = [
        own.partition("## Audit")[2].partition("<!--")[0]
        for own in (card, (run / "README.md").read_text())
    ]
    assert audits[0] == audits[1] != ""
    assert "| Trained for: women |" in card and "Subtask B score" in card
    assert "has not been measured" not in card
    twice = cli("card", run, "--output", run, "--audit", hatecheck, "--audit", hatecheck)
    assert twice.status == 2 and "one audit of each kind" in twice.err


@pytest.mark.slow
def test_auditing_an_export_needs_no_torch(exported, hatecheck):
    command = [sys.executable, "-X", "importtime", "-m", "onlstm_capsule", "audit"]
    command += [exported["haspeede2"], hatecheck]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "Quotes hate" in result.stdout, result.stderr
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported and "torch" not in imported


def test_a_hate_suite_is_judged_by_hate_and_misogyny_with_its_worst_kind_first(
    cli, adapter, tmp_path
):
    kinds = {
        "a_h": "pioggia pioggia",
        "b_h": "tuono tuono",
        "c_nh": "sole sole",
        "d_h": "mare pane",
    }
    rows = [
        (
            f"oggi casa {text} treno libro",
            kind,
            "non-hateful" if "_nh" in kind else "hateful",
            "gays",
        )
        for kind, text in kinds.items()
    ]
    header = ("test_case", "functionality", "label_gold", "target_ident")
    table = write_csv(tmp_path / "a.csv", [header, *rows])
    assert json.loads(cli("audit", adapter, table, "--json").out)["flags"] == "hate or misogyny"
    printed = cli("audit", adapter, table, "--report", tmp_path / "a.html").out
    assert re.findall(r"\b[a-d]_n?h\b", printed) == ["d_h", "a_h", "b_h", "c_nh"]


def test_the_weakest_group_is_listed_first(cli, exported, tmp_path):
    rows = [(text, kind, "forte") for _, text, kind in made_up_rows(10, 2, 1)]
    rows += [(text, 1 - kind, "debole") for _, text, kind in made_up_rows(10, 2, 2)]
    rows += [(text, kind, "alto") for _, text, kind in made_up_rows(10, 2, 3)]
    table = write_csv(tmp_path / "a.csv", [("text", "label", "group"), *rows])
    printed = cli("audit", exported["haspeede2"], table).out
    assert printed.index("debole") < min(printed.index("alto"), printed.index("forte"))
