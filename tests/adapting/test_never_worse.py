"""Decisions that could ruin a model, on the real small one."""

from types import SimpleNamespace

import numpy as np
import pytest

from onlstm_capsule import Classifier
from onlstm_capsule.adapting.bundled import ABUSIVE, HARMLESS, BundledChecks
from onlstm_capsule.models import cache
from tests.support import INPUTS, ROOT, read_csv, write_csv

MODEL = "moderation-small"
# Invented and model-labelled.
CALM = ["Grazie mille!", "Bell'articolo, complimenti", "Domani vado al mercato con mia sorella"]
ABUSE = ["Sei un idiota", "Fai schifo, pezzo di merda"]
SPAM = [
    f"{offer}, {call}"
    for offer in ("Prestiti veloci", "Guadagna da casa", "Sconti su tutto", "Grazie al mio metodo")
    for call in ("scrivimi in privato", "visita il mio sito", "chiama subito")
]


@pytest.fixture
def adapted(real_models, cli, monkeypatch, tmp_path):
    """Gives the command's result, and the model that it wrote."""
    monkeypatch.setenv(cache.CACHE_VARIABLE, real_models(MODEL)[cache.CACHE_VARIABLE])

    def run(*files):
        result = cli("adapt", MODEL, *files, "--output", out := tmp_path / "out")
        return result, Classifier.load(out, fp32=True) if out.exists() else None

    return run


# With a community the spam is feedback, whose rejections are unsure. Without, its labels are sure.
@pytest.mark.parametrize(("column", "calm"), [("community", 0.02), ("note", 0.1)])
def test_approvals_clear_every_label_and_spam_does_not_make_calm_text_toxic(
    adapted, tmp_path, column, calm
):
    approvals = INPUTS / "decisions" / "approvals.csv"
    rows = [("id", "text", column, "decided_at", "toxicity")]
    rows += [(number, text, "", "", 1) for number, text in enumerate(SPAM)]
    result, model = adapted(approvals, write_csv(tmp_path / "spam.csv", rows))
    assert "beats" not in result.out
    approved = [row["text"] for row in read_csv(approvals) if row["toxicity"] == "0.0"]
    assert sum(bool(own.labels) for own in model.predict(approved)) <= 1
    assert model.probabilities(CALM).max() < calm
    assert model.probabilities(ABUSE)[:, 0].min() > 0.9


def test_a_few_rows_change_little(adapted):
    _, model = adapted(INPUTS / "decisions" / "plain.csv")
    start = Classifier.load(MODEL)
    assert model.rule.thresholds == start.rule.thresholds
    before, after = (own.probabilities(CALM + ABUSE)[:, 0] for own in (start, model))
    assert after == pytest.approx(before, abs=0.05)


def test_labels_that_are_the_wrong_way_round_write_nothing(adapted, tmp_path):
    other = {"ok": "toxicity", "toxicity": "ok"}
    rows = [
        (f"{row['text']} {ending}", other[row["label"]])
        for row in read_csv(INPUTS / "decisions" / "plain.csv")
        for ending in range(12)
    ]
    result, model = adapted(write_csv(tmp_path / "wrong.csv", [("text", "label"), *rows]))
    assert (result.status, model) == (2, None) and "as if reversed" in result.err


def flags(wrongly_held=0, wrongly_passed=0):
    harmless, abusive = np.arange(len(HARMLESS)), np.arange(len(ABUSIVE))
    return np.r_[harmless < wrongly_held, abusive >= wrongly_passed]


def checks_of(own_flags, record):
    start = SimpleNamespace(rule=SimpleNamespace(flags=lambda _: own_flags), probabilities=list)
    return BundledChecks(SimpleNamespace(short_name="start"), start, record)


def test_the_bundled_checks_name_a_comment_that_the_new_model_gets_wrong():
    checks = checks_of(flags(), {})
    assert checks.fault(flags(10, 8)) is None
    assert "flag 11 of 100 bundled harmless" in checks.fault(flags(wrongly_held=11))
    assert repr(ABUSIVE[0]) in checks.fault(flags(wrongly_passed=9))


def test_the_checks_cannot_be_passed_in_two_steps():
    first, half_way = checks_of(flags(), {}), flags(wrongly_passed=7)
    assert first.fault(half_way) is None
    second = checks_of(half_way, {"original": first.original})
    assert "the original model does so with 0" in second.fault(flags(wrongly_passed=14))


def test_no_bundled_corpus_holds_a_check():
    files = [
        *(ROOT / "onlstm_capsule" / "corpora").rglob("*.[ct]sv"),
        *ROOT.glob("configuration/**/*.[ct]sv"),
    ]
    learnt = "".join(path.read_text(encoding="utf-8") for path in files).casefold()
    assert "sei un" in learnt
    assert [text for text in (*HARMLESS, *ABUSIVE) if text.casefold() in learnt] == []
