import shutil

import pytest
import torch

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.audit import audit
from onlstm_capsule.scoring.audit_cases import read_cases
from onlstm_capsule.training import trainer
from onlstm_capsule.training.loss import partial_loss
from onlstm_capsule.training.output import run_identity
from onlstm_capsule.training.run import train
from tests.support import FULL, REAL_DATA, needs_real_data

ON, AUTO = "data.templates=true", "data.templates=auto"


@pytest.fixture
def data(templates, corpora):
    return shutil.copytree(corpora, templates.parent, dirs_exist_ok=True)


def read_templates(data):
    return load_corpus(load_recipe(FULL["ami"], [ON]).data, data).added_to_folds


def test_a_misogynous_template_teaches_nothing_about_aggressiveness():
    logits = torch.tensor([[0.5, 0.2, 0.3]] * 3).log().requires_grad_()
    targets = torch.tensor([[0, torch.nan, torch.nan], [1, 0, 0], [0, 1, 0]])
    loss = partial_loss(logits, targets, multi_label=False)
    assert loss.item() == pytest.approx(-torch.tensor([0.5, 0.5, 0.2]).log().mean().item())
    loss.backward()
    expected = [[0.5, -0.2, -0.3], [-0.5, 0.2, 0.3], [0.5, -0.8, 0.3]]
    torch.testing.assert_close(3 * logits.grad, torch.tensor(expected))


def test_training_and_the_audit_share_out_the_sentences(templates, data):
    learnt = {example.text: example.label for example in read_templates(data)}
    audited = {row.text for row in read_cases(templates).rows}
    assert audited.isdisjoint(learnt)
    assert len(audited) + len(learnt) == 24
    assert learnt == {text: (0, None, None) if "pioggia" in text else 0 for text in learnt}


@needs_real_data
def test_no_real_template_that_is_learnt_repeats_a_scored_text():
    corpus = load_corpus(load_recipe(FULL["ami"], [ON, "data.hold_out=[longer]"]).data, REAL_DATA)
    scored = {row.group for rows in (corpus.training, *corpus.tests.values()) for row in rows}
    assert len(corpus.added_to_folds) == 2014 - 988
    assert scored.isdisjoint(row.group for row in corpus.added_to_folds)


def test_a_run_learns_them_and_validates_as_without(
    tiny_recipe, trained, templates, data, tmp_path, monkeypatch
):
    marked = []

    def watched(logits, targets, *more):
        marked.extend(targets.isnan().any(dim=1).tolist())
        return partial_loss(logits, targets, *more)

    monkeypatch.setattr(trainer, "partial_loss", watched)
    train(tiny_recipe("ami", AUTO, "training.epochs=8"), run := tmp_path / "run", data)
    assert sum(marked) == 8 * sum(row.label != 0 for row in read_templates(data)) > 0
    with_them, without = (
        (folder / "predictions-validation.tsv").read_text().split()[::2]
        for folder in (run, trained["ami"])
    )
    assert with_them == without
    assert audit(Classifier.load(run), read_cases(templates)).mean_aucs.subgroup > 0.9
    assert "AMI's template sentences" in (run / "README.md").read_text()


def test_a_run_cannot_resume_on_other_templates(templates, data):
    recipe = load_recipe(FULL["ami"], [ON])
    before = run_identity(recipe, load_corpus(recipe.data, data), 1)
    templates.write_text(templates.read_text().replace("sole sole", "sole"))
    assert run_identity(recipe, load_corpus(recipe.data, data), 1) != before


@pytest.mark.parametrize(
    ("recipe", "message"),
    [("haspeede2", "only the ami corpus"), ("ami", "holds no AMI2020_training_synt")],
)
def test_templates_that_are_not_there_are_refused(corpora, recipe, message):
    with pytest.raises(InputError, match=message):
        load_corpus(load_recipe(FULL.get(recipe, recipe), [ON]).data, corpora)


@pytest.mark.parametrize("missing", ["synt.tsv", "identityterms.txt"])
def test_auto_takes_the_templates_that_are_there_and_else_warns(data, caplog, missing):
    settings = load_recipe(FULL["ami"], [AUTO]).data
    assert load_corpus(settings, data).added_to_folds == read_templates(data)
    assert "not learnt" not in caplog.text
    (data / f"AMI2020_training_{missing}").unlink()
    assert load_corpus(settings, data).added_to_folds == []
    assert "template sentences are not learnt" in caplog.text


def test_auto_adds_nothing_to_another_corpus(data, caplog):
    assert load_corpus(load_recipe(FULL["haspeede2"], [AUTO]).data, data).added_to_folds == []
    assert "not learnt" not in caplog.text


def test_a_card_claims_no_templates_that_were_missing(tiny_recipe, corpora, tmp_path):
    assert train(tiny_recipe("ami", AUTO), tmp_path, corpora)["template_rows"] == 0
    assert "template sentences" not in (tmp_path / "README.md").read_text()
