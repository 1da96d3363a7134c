import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.labels.tasks import HATE_SPEECH
from onlstm_capsule.training.tokenizer import build_tokenizer
from onlstm_capsule.training.trainer import FoldTrainer, build_arguments
from tests.support import FULL, built

SPREAD = ("training.layer_decay=0.5", "training.head_learning_rate=0.02")


@pytest.fixture
def trainer_for(tiny_recipe, tmp_path):
    def build(*changes):
        recipe = tiny_recipe("haspeede2", *changes)
        rows = [Example(str(n), "ciao", n % 2, "") for n in range(16)]
        return FoldTrainer(
            built(recipe, HATE_SPEECH.labels),
            build_tokenizer(recipe.model.backbone),
            build_arguments(recipe.training, tmp_path),
            recipe,
            HATE_SPEECH,
            rows,
            rows,
        )

    return build


def by_name(trainer, key):
    groups = trainer.create_optimizer().param_groups
    values = {weight: group[key] for group in groups for weight in group["params"]}
    return {name: values[w] for name, w in trainer.model.named_parameters() if w in values}


@pytest.mark.parametrize("architecture", ["cnn_onlstm", "onlstm_capsule", "stock"])
def test_the_rate_falls_from_the_top_layer_down(trainer_for, architecture):
    trainer = trainer_for(f"model.architecture={architecture}", *SPREAD)
    layers = trainer.model.config.num_hidden_layers
    trainer.train()
    for name, rate in by_name(trainer, "initial_lr").items():
        if name.startswith("roberta.encoder"):
            assert rate == pytest.approx(3e-3 / 2 ** (layers - 1 - int(name.split(".")[3])))
        elif name.startswith("roberta.embeddings"):
            assert rate == pytest.approx(3e-3 / 2**layers)
        else:
            assert rate == 0.02


def test_the_same_weights_are_trained_and_decayed(trainer_for):
    usual = trainer_for()
    assert by_name(trainer_for(*SPREAD), "weight_decay") == by_name(usual, "weight_decay")
    assert len(usual.optimizer.param_groups) == 2


def test_a_run_resumes_with_its_rates(trainer_for, tmp_path):
    (whole := trainer_for(*SPREAD)).train()
    (resumed := trainer_for(*SPREAD)).train(str(tmp_path / "checkpoint-2"))
    assert resumed.state.global_step == 4
    assert by_name(resumed, "initial_lr") == by_name(whole, "initial_lr")


@pytest.mark.parametrize("change", ["layer_decay=0", "layer_decay=1.1", "head_learning_rate=0"])
def test_a_rate_out_of_range_is_refused(change):
    with pytest.raises(InputError, match=change.partition("=")[0]):
        load_recipe(FULL["ami"], [f"training.{change}"])
