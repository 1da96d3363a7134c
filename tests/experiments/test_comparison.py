import json
import math
import shutil

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats
from sklearn.metrics import f1_score

from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.experiments.arms import Arm, Run, ScoredSet, read_arms
from onlstm_capsule.experiments.chart import comparison_chart
from onlstm_capsule.experiments.comparison import SeedNoise, compare, difference
from onlstm_capsule.files import read_json
from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY, task_for
from onlstm_capsule.scoring.paired import resampled_scores
from onlstm_capsule.scoring.plots import to_png
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.training.run import train
from tests.support import made_up_rows, write_csv

GOLD = np.arange(300) % 2
EXAMPLES = tuple(Example(str(index), "", int(label), "") for index, label in enumerate(GOLD))


def wrong_on(rows):
    predicted = GOLD.copy()
    predicted[rows] ^= 1
    return predicted


def arm(name, *runs):
    scored = (ScoredSet(EXAMPLES, list(run), f1_score(GOLD, run, average="macro")) for run in runs)
    return Arm(name, HATE_SPEECH, [Run({}, {"test": own}) for own in scored])


def test_the_interval_of_a_difference_is_scipys_paired_bootstrap():
    first, second = wrong_on(slice(0, 60)), wrong_on(slice(20, 65))

    def gap(gold, one, other, axis):
        def macro_f1(given):
            hits = [((gold == c) & (given == c)).sum(axis) for c in (0, 1)]
            sizes = [(gold == c).sum(axis) + (given == c).sum(axis) for c in (0, 1)]
            return np.mean(2 * np.array(hits) / sizes, axis=0)

        return macro_f1(other) - macro_f1(one)

    expected = stats.bootstrap((GOLD, first, second), gap, paired=True, method="percentile", rng=0)
    baseline, better = compare([arm("first", first), arm("second", second)])["test"].arms
    assert better.difference.interval == pytest.approx(expected.confidence_interval, abs=0.002)
    assert better.difference.value == pytest.approx(0.05, abs=1e-3)
    # Pairing shows a gain that the two scores' own intervals hide.
    assert better.difference.interval[0] > 0 and better.interval[0] < baseline.interval[1]
    assert (baseline.difference, better.difference.interval_with_seeds) == (None, None)


@pytest.mark.parametrize("task", [MISOGYNY, task_for("abc", multi_label=True)])
def test_the_draws_of_one_run_give_the_interval_in_its_report(task):
    generator = np.random.default_rng(0)
    shape, values = ((200, 3), 2) if task.multi_label else (200, 3)
    gold, noise = (generator.integers(values, size=shape) for _ in range(2))
    predicted = np.where(generator.random(shape) < 0.5, gold, noise)
    (draws,) = resampled_scores(gold, [predicted], task)
    expected = build_report(gold, predicted, task).interval
    assert np.percentile(draws, [2.5, 97.5]) == pytest.approx(expected, abs=0.004)


def test_seeds_are_averaged_and_their_spread_is_pooled():
    runs = [wrong_on(slice(0, count)) for count in (30, 36, 42, 60, 72, 90)]
    result = compare([arm("a", *runs[:3]), arm("b", *runs[3:5]), arm("c", runs[5])])["test"]
    assert [own.score for own in result.arms] == pytest.approx([0.88, 0.78, 0.7])
    pooled = math.sqrt((2 * 0.02**2 + 2 * 0.02**2) / 3)
    assert result.seed_noise == SeedNoise(pytest.approx(pooled), 3)


def test_where_the_texts_add_no_doubt_the_interval_with_seeds_is_students():
    same = wrong_on(slice(0, 30))
    gap = difference(arm("a", same, same), arm("b", same), "test", SeedNoise(0.01, 4))
    half = 2.776 * 0.01 * math.sqrt(1 / 2 + 1)
    assert gap.interval == (0, 0)
    assert gap.interval_with_seeds == pytest.approx((-half, half), rel=0.005)


def test_a_name_is_drawn_as_text():
    arms = [arm(name, GOLD) for name in (r"$\nonsense$", "_b")]
    assert to_png(comparison_chart(compare(arms))).startswith(b"\x89PNG")


def test_compare_reads_evidence_and_says_what_it_cannot_pair(cli, finished, corpora, tmp_path):
    arms = [finished.evidence / name for name in ("untrained", "learnt", "facebook")]
    result = cli("compare", *arms, "--data", corpora, "--json", "--plot", tmp_path / "a.png")
    sets = json.loads(result.out)
    untrained, learnt = sets["tweets"]["arms"]
    recorded = [read_json(arms[1] / f"seed-{seed}/metrics.json") for seed in (1, 2)]
    assert learnt["scores"] == [metrics["scores"]["tweets"]["score"] for metrics in recorded]
    assert learnt["difference"]["value"] == pytest.approx(learnt["score"] - untrained["score"])
    assert learnt["difference"]["interval"][0] > 0
    assert sets["validation"]["arms"][2]["difference"] is None
    assert "facebook has other validation rows" in result.err
    assert "facebook was not scored on news" in result.err
    assert imread(tmp_path / "a.png").std() > 0
    assert f"{learnt['difference']['value']:+.4f}" in cli("compare", *arms, "--data", corpora).out


def test_runs_of_one_name_are_told_apart(finished, corpora):
    folders = [finished.runs / name / "seed-42" for name in ("untrained", "facebook")]
    assert [a.name for a in read_arms(folders, corpora)] == [
        "untrained/seed-42",
        "facebook/seed-42",
    ]


@pytest.mark.parametrize("names", [["ok", "=spam"], ["ok", "-a", "-a|'b"]])
def test_a_users_own_runs_are_read_with_repeated_ids_and_awkward_labels(
    tiny_recipe, tmp_path, names
):
    rows = [(f"={int(i) % 7}", text, names[y]) for i, text, y in made_up_rows(60, len(names), 1)]
    table = write_csv(tmp_path / "own.csv", [("id", "text", "label"), *rows])
    recipe = tiny_recipe("custom", "training.epochs=4", f"data.multi_label={len(names) > 2}")
    metrics = train(recipe, tmp_path / "run", table)
    ((run,),) = (own.runs for own in read_arms([tmp_path / "run"], table))
    scored = run.sets["validation"]
    assert (len(scored.predicted), scored.score) == (12, metrics["scores"]["validation"]["score"])


def test_what_cannot_be_compared_is_refused(cli, finished, trained, corpora, tmp_path):
    learnt = finished.evidence / "learnt"
    mixed = shutil.copytree(learnt, tmp_path / "mixed")
    shutil.copytree(finished.evidence / "untrained/seed-42", mixed / "seed-42")
    edited = shutil.copytree(learnt, tmp_path / "edited") / "seed-1/predictions-news.tsv"
    edited.write_text(edited.read_text().replace("\thate", "\tnot_hate"))
    for others, message in (
        ([], "Give 2 to 50"),
        ([learnt], "given twice"),
        ([tmp_path / "none"], "is not a folder"),
        ([corpora], "holds no finished run"),
        ([finished.evidence], "is not one run or arm"),
        ([trained["ami"]], "different labels"),
        ([mixed], "more than their seed"),
        ([edited.parent], "news predictions do not give its recorded score"),
        ([mixed, "--plot", "a.pdf"], "must end in .png"),
    ):
        result = cli("compare", learnt, *others, "--data", corpora)
        assert (result.status, result.out) == (2, "") and message in result.err
