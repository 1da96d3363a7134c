"""Recipes with several stages, and what a recipe passes on to the Trainer."""

import shutil

import pytest
from transformers import TrainerCallback

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import EARLIER_STAGE
from onlstm_capsule.errors import InputError
from onlstm_capsule.models.resolving import READY_MODELS
from onlstm_capsule.training import distillation
from onlstm_capsule.training.run import train
from tests.support import AWKWARD_TEXTS, tagged_changes, tiny_changes


class Steps(TrainerCallback):
    def __init__(self):
        self.rates = []

    def on_step_end(self, args, state, control, **_):
        self.rates.append(args.learning_rate)


@pytest.fixture
def recipe(tiny_recipe, tagged):
    def make(*changes):
        few = ("training.epochs=1", "training.arguments={max_steps: 3, optim: sgd}")
        return tiny_recipe("moderation", *tagged_changes(tagged), *few, *changes)

    return make


def test_stages_run_in_order_and_go_on_from_a_copied_one(recipe, tmp_path):
    staged = recipe("stages=[{}, {training: {learning_rate: 0.001}}]")
    metrics = train(staged, whole := tmp_path / "whole", callbacks=[steps := Steps()])
    assert steps.rates == [0.003] * 3 + [0.001] * 3
    seconds = [stage["duration_seconds"] for stage in metrics["stages"]]
    assert metrics["duration_seconds"] == pytest.approx(sum(seconds), abs=0.1) and len(seconds) == 2

    shutil.copytree(whole / "stage-1", (later := tmp_path / "later") / "stage-1")
    with pytest.raises(InputError, match="a stage of another recipe"):
        train(recipe("stages=[{training: {seed: 9}}, {}]"), later)
    train(staged, later, callbacks=[steps := Steps()])
    assert steps.rates == [0.001] * 3
    first, second = (Classifier.load(own, fp32=True) for own in (whole, later))
    assert second.probabilities(AWKWARD_TEXTS) == pytest.approx(first.probabilities(AWKWARD_TEXTS))


def test_a_stage_can_learn_from_the_one_before_it(recipe, tmp_path, monkeypatch):
    taught, asked = "{distillation: {teacher: earlier-stage}}", []
    score = distillation.teacher_logits
    monkeypatch.setattr(
        distillation, "teacher_logits", lambda *given: asked.append(given[0]) or score(*given)
    )
    train(recipe(f"stages=[{{}}, {taught}]"), tmp_path)
    first = Classifier.load(tmp_path / "stage-1").probabilities(AWKWARD_TEXTS)
    assert asked[0].probabilities(AWKWARD_TEXTS) == pytest.approx(first, abs=1e-3)
    assert "teacher: earlier-stage" in (tmp_path / "README.md").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="the first stage has no earlier-stage"):
        recipe(f"stages=[{taught}]")


def test_a_later_stage_without_rows_is_refused_before_the_first_trains(backbone, corpora, tmp_path):
    with pytest.raises(InputError, match=r"data\.focus=null"):
        train(load_recipe("haspeede2", tiny_changes(backbone)), tmp_path / "run", corpora)
    assert not (tmp_path / "run").exists()


def test_an_argument_that_clashes_with_a_key_of_ours_is_refused(recipe, tmp_path):
    with pytest.raises(InputError, match=r"Set training\.epochs"):
        train(recipe("training.arguments={num_train_epochs: 1}"), tmp_path / "run")


@pytest.mark.parametrize("name", READY_MODELS)
def test_a_ready_models_recipe_needs_only_public_encoders_in_the_end(name):
    def origins(model, path=()):
        assert model not in path
        if model not in READY_MODELS:
            return {model}
        stages = load_recipe(model).stage_recipes()
        used = [*(stages[0].model.members or [stages[0].model.backbone])]
        used += [teacher for stage in stages for teacher in {*stage.teachers} - {EARLIER_STAGE}]
        return {found for own in used for found in origins(own, (*path, model))}

    assert all(len(origin.partition("@")[2]) == 40 for origin in origins(name))
