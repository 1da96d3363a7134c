import evaluate
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from onlstm_capsule.labels.tasks import HATE_SPEECH, MISOGYNY
from onlstm_capsule.scoring.metrics import AmiMetric, HaSpeeDe2Metric
from onlstm_capsule.scoring.report import build_report


def pairs(classes):
    label = st.integers(0, classes - 1)
    return st.lists(st.tuples(label, label), min_size=1, max_size=30).map(lambda p: np.array(p).T)


def macro_f1(gold, predicted):
    return metrics.f1_score(gold, predicted, average="macro")


@given(pairs(2))
def test_the_haspeede_metric_is_scikit_learns_macro_f1(pair):
    result = HaSpeeDe2Metric().compute(references=pair[0], predictions=pair[1])
    assert result["score"] == pytest.approx(macro_f1(*pair))


@given(pairs(3))
def test_the_ami_metric_averages_two_macro_f1_scores_over_all_rows(pair):
    misogynous, aggressive = macro_f1(*(pair > 0)), macro_f1(*(pair == 2))
    assert AmiMetric().compute(references=pair[0], predictions=pair[1]) == pytest.approx(
        {
            "score": (misogynous + aggressive) / 2,
            "macro_f1_misogynous": misogynous,
            "macro_f1_aggressiveness": aggressive,
        }
    )


def test_a_metric_gathers_batches_like_any_of_evaluates():
    metric = HaSpeeDe2Metric()
    assert isinstance(metric, evaluate.Metric)
    metric.add_batch(references=[0, 1], predictions=[0, 1])
    metric.add_batch(references=[1], predictions=[0])
    assert metric.compute()["score"] == pytest.approx(2 / 3)


def test_a_class_of_another_task_is_refused():
    with pytest.raises(ValueError, match="got 2"):
        HaSpeeDe2Metric().compute(references=[0, 1], predictions=[2, 1])


@pytest.mark.filterwarnings("ignore:A single label")
@given(pairs(3))
def test_the_per_class_table_is_scikit_learns(pair):
    report = build_report(*pair, MISOGYNY)
    expected = metrics.precision_recall_fscore_support(*pair, labels=[0, 1, 2], zero_division=0)
    actual = [(c.precision, c.recall, c.f1, c.support) for c in report.classes.values()]
    np.testing.assert_allclose(actual, np.transpose(expected))
    assert report.confusion == metrics.confusion_matrix(*pair, labels=[0, 1, 2]).tolist()


def test_the_interval_is_that_of_resampling_rows():
    generator = np.random.default_rng(0)
    gold = generator.integers(2, size=300)
    predicted = np.where(generator.random(300) < 0.8, gold, 1 - gold)
    scores = [macro_f1(gold[r], predicted[r]) for r in generator.integers(300, size=(800, 300))]
    interval = build_report(gold, predicted, HATE_SPEECH).interval
    assert interval == pytest.approx(np.percentile(scores, [2.5, 97.5]), abs=0.007)
