import html
import json
import re
import shlex
from contextlib import suppress

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score, multilabel_confusion_matrix

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule import Classifier
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.flagging import FlagRule, Overrides
from onlstm_capsule.labels.tasks import MISOGYNY, task_for
from onlstm_capsule.scoring.holding import hold_share
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.scoring.thresholds import for_precision, for_recall, operating_point
from tests.support import (
    browser_page,
    json_lines,
    made_up_rows,
    read_csv,
    rule_of,
    write_csv,
)


def sample(generator, rows):
    positive = generator.random(rows) < 0.3
    return positive, expit(generator.normal(2 * positive - 1))


@pytest.mark.parametrize("rows", [300, 2000])
@pytest.mark.parametrize(("goal", "find"), [("precision", for_precision), ("recall", for_recall)])
def test_a_threshold_holds_on_fresh_rows_nine_times_in_ten(goal, find, rows):
    generator, reached = np.random.default_rng(0), []
    for _ in range(200):
        with suppress(InputError):
            threshold = find(*sample(generator, rows), 0.8).threshold
            reached.append(getattr(operating_point(*sample(generator, rows), threshold), goal))
    assert len(reached) > 120 and np.mean(np.array(reached) >= 0.8) >= 0.88
    assert np.median(reached) < 0.93


def test_too_few_rows_are_refused_with_the_number_that_would_do():
    positive, scores = np.array([False, True] * 5), np.array([0.1, 0.9] * 5)
    with pytest.raises(InputError, match=r"About 7[0-9] rows like these 10 are needed"):
        for_precision(positive, scores, 0.9)
    assert for_precision(np.tile(positive, 8), np.tile(scores, 8), 0.9).recall == 1
    with pytest.raises(InputError, match="More rows would not help"):
        for_precision(~positive, scores, 0.9)


def test_a_threshold_cuts_the_sum_of_the_abusive_classes():
    scores = np.array([0.4, 0.25, 0.35])

    def decided(*positive, bar):
        return FlagRule.choose(MISOGYNY, Scorer(), Overrides(None, positive, bar)).decide(scores)

    assert [decided(bar=bar) for bar in (None, 0.59, 0.61)] == [[2], [2], [0]]
    assert [decided("Misogynous", bar=bar) for bar in (0.25, 0.26)] == [[1], [0]]


def test_a_threshold_on_one_of_several_labels_leaves_the_others_alone():
    task, scores = task_for("abc", multi_label=True), np.array([0.3, 0.4, 0.6])
    assert FlagRule.choose(task, Scorer("sigmoid"), Overrides(threshold=0.2)).decide(scores) == [
        2,
        1,
        0,
    ]
    assert FlagRule.choose(task, Scorer("sigmoid"), Overrides(None, ("a",), 0.2)).decide(
        scores
    ) == [
        2,
        0,
    ]


def test_multi_label_scores_match_scikit_learn():
    gold, predicted = np.random.default_rng(0).integers(2, size=(2, 80, 3))
    report = build_report(gold, predicted, task_for("abc", multi_label=True))
    assert report.score == pytest.approx(f1_score(gold, predicted, average="macro"))
    assert report.confusion == multilabel_confusion_matrix(gold, predicted).reshape(3, 4).tolist()
    assert report.interval[0] < report.score < report.interval[1]


@pytest.fixture
def noisy(tmp_path):
    """Every fifth label is wrong, and every text holds markup."""
    rows = [
        (f"<i>{n}</i>", f"{text} <img id=markup src=x>", label ^ (n % 5 == 0))
        for n, (_, text, label) in enumerate(made_up_rows(60, 2, 7))
    ]
    return write_csv(tmp_path / "gold.csv", [("id", "testo", "etichetta"), *rows])


@pytest.mark.parametrize(("goal", "value"), [("precision", 0.55), ("recall", 0.9)])
def test_predict_reaches_what_evaluate_promised(cli, trained, noisy, goal, value):
    model = trained["haspeede2"]
    point = json.loads(cli("evaluate", model, noisy, f"--{goal}", value, "--json").out)
    assert (
        f"Threshold: {point['threshold']} " in cli("evaluate", model, noisy, f"--{goal}", value).out
    )
    rows = json_lines(cli("predict", model, noisy, "--threshold", point["threshold"]).out)
    assert all(row["flagged"] == (row["label"] == "hate") for row in rows)
    hits = sum(row["flagged"] and row["etichetta"] == "1" for row in rows)
    whole = sum(row["flagged"] if goal == "precision" else row["etichetta"] == "1" for row in rows)
    assert hits / whole == point[goal] >= value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--precision", "90"], "between 0 and 1"),
        (["--recall", "nan"], "between 0 and 1"),
        (["--precision", "0.9", "--recall", "0.9"], "only one of"),
        (["--positive", "spam"], "not one of not_hate, hate"),
        (["--report", "report.pdf"], ".html"),
    ],
)
def test_bad_options_exit_with_2(cli, trained, noisy, options, message):
    result = cli("evaluate", trained["haspeede2"], noisy, *options)
    assert result.status == 2 and message in result.err


@pytest.mark.slow
def test_the_report_stands_alone_and_shows_markup_as_text(cli, trained, noisy, tmp_path):
    options = ["--json", "--recall", 0.9, "--report", tmp_path / "report.html"]
    report = json.loads(cli("evaluate", trained["haspeede2"], noisy, *options).out)
    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
        counts = page.locator("#confusion td").all_inner_texts()
        assert counts == [str(count) for row in report["confusion"] for count in row]
        assert page.locator("#thresholds .chosen th").inner_text() == str(report["threshold"])
        (_, false_flags), (misses, hits) = report["confusion"]
        assert page.locator("#in-force td").first.inner_text() == str(false_flags + hits)
        # The worst mistakes are those at the threshold that was chosen.
        found = round(report["recall"] * (misses + hits))
        false_flags, misses = round(found / report["precision"]) - found, misses + hits - found
        for name, count in (("false-flags", false_flags), ("misses", misses)):
            comments = page.locator(f"#{name} .comment").all_inner_texts()
            assert len(comments) == min(25, count)
            assert all(text.endswith("<img id=markup src=x>") for text in comments)
            scores = page.locator(f"#{name} td:last-child").all_inner_texts()
            assert scores == sorted(scores, reverse=name == "false-flags")
        assert page.locator("#markup, i").count() == 0
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_reports_command_flags_as_many_rows_as_its_table_says(cli, adapter, tagged, tmp_path):
    rows = [(row["text"], row["hate"]) for row in read_csv(tagged.with_suffix(".csv"))]
    table = write_csv(tmp_path / "my comments.csv", [("frase mia", "hate"), *rows])
    options = ("--text-column", "frase mia", "--recall", 0.7, "--report", tmp_path / "a.html")
    assert cli("evaluate", adapter, table, *options).status == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    _, *command = shlex.split(html.unescape(re.search('id="command">(.*?)</code>', page)[1]))
    promised = re.search(r'class="chosen"><th>.*?</th><td>(\d+)', page)[1]
    assert sum(row["flagged"] for row in json_lines(cli(*command).out)) == int(promised)


def test_one_figure_is_named_macro_f1_and_it_leaves_out_a_label_that_no_row_has(
    cli, adapter, tagged, tmp_path
):
    rows = [(r["text"], r["toxicity"], r["hate"], 0) for r in read_csv(tagged.with_suffix(".csv"))]
    table = write_csv(tmp_path / "a.csv", [("text", "toxicity", "hate", "misogyny"), *rows])
    assert cli("evaluate", adapter, table, "--against", adapter).out.count("Macro-F1") == 1
    report = json.loads(cli("evaluate", adapter, table, "--json").out)
    toxicity, hate, _ = (own["f1"] for own in report["classes"].values())
    assert report["score"] == pytest.approx((toxicity + hate) / 2)


def test_a_share_to_hold_gives_a_threshold_without_labels(cli, adapter, tmp_path):
    texts = dict.fromkeys(text for _, text, _ in made_up_rows(200, 2, 5))
    table = write_csv(tmp_path / "a.csv", [("text",), *((text,) for text in texts)])
    held = json.loads(cli("evaluate", adapter, table, "--hold", 0.1, "--json").out)["hold"]
    printed = cli("evaluate", adapter, table, "--hold", 0.1).err
    options = re.search(r"--threshold \w+=.*", printed)[0].split()
    scored = json_lines(cli("predict", adapter, table, *options).out)
    assert sum(row["flagged"] for row in scored) == held["flagged"] == round(0.1 * len(texts))


def test_a_share_to_hold_goes_to_threats_before_swearing():
    rule = rule_of(task_for(["profanity", "insult", "threat"], multi_label=True))
    scores = np.full((1000, 3), 0.01)
    scores[:130, 0] = np.linspace(0.98, 0.999, 130)
    scores[200:230, 1] = np.linspace(0.6, 0.9, 30)
    scores[300:310, 2] = 0.55
    held = hold_share(rule, scores, 0.02)
    assert held.flagged == 20
    assert {name: (own.rows, own.lost) for name, own in held.labels.items()} == {
        "threat": (10, 0),
        "insult": (10, 20),
        "profanity": (0, 130),
    }


def test_each_label_takes_its_own_threshold_and_a_site_can_store_them(cli, adapter, tmp_path):
    options = ["--threshold", "hate=0.0001", "--threshold", "1"]
    (row,) = json_lines(cli("predict", adapter, "--text", "oggi casa", *options).out)
    assert (row["labels"], row["flagged"]) == (["hate"], True)
    (own,) = Classifier.load(adapter, thresholds={"hate": 0.0001}).predict(["oggi casa"])
    assert own.labels == ("hate",) and not Classifier.load(adapter).predict(["oggi casa"])[0].labels
    assert cli("adapt", adapter, *options, "--output", tmp_path / "site").status == 0
    stored = Classifier.load(tmp_path / "site").rule.thresholds
    assert stored == {"toxicity": 1, "hate": 0.0001, "misogyny": 1}
    refused = cli("predict", adapter, "--text", "a", "--threshold", "odio=0.3")
    assert refused.status == 2 and "odio" in refused.err


def test_the_report_states_its_goal_and_is_written_though_the_pipe_is_closed(
    cli, adapter, tmp_path, monkeypatch
):
    rows = [(text, n % 2) for n, (_, text, _) in enumerate(made_up_rows(30, 3, 1))]
    table = write_csv(tmp_path / "a.csv", [("text", "hate"), *rows, ("oggi", ""), ("casa", -1)])
    result = cli("evaluate", adapter, table, "--precision", 0.99, "--report", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert result.status == 2 and "out of reach" in page and "left out: 2 of" in page

    def closed(*_, **__):
        raise BrokenPipeError(32, "Broken pipe")

    monkeypatch.setattr("onlstm_capsule.cli.terminal.show", closed)
    table = write_csv(
        tmp_path / "b.csv", [("text", "hate", "group"), *((*row, "a") for row in rows)]
    )
    for command in ("evaluate", "audit"):
        with suppress(BrokenPipeError):
            cli(command, adapter, table, "--report", tmp_path / f"{command}.html")
        assert (tmp_path / f"{command}.html").is_file()
