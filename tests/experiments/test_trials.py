import math
import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import TrainerCallback

from onlstm_capsule.files import read_json
from onlstm_capsule.training import run
from onlstm_capsule.training.trainer import FoldTrainer
from studies import trial_trainers, trials
from studies.trial_trainers import UNLABELLED, SideTaskTrainer, attention_entropy


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_averaged_weights_are_the_mean_over_the_last_epoch(
    tiny_recipe, corpora, tmp_path, monkeypatch
):
    recipe, biases = tiny_recipe("haspeede2"), []
    trials.run_trial("hate-averaged", recipe, corpora, tmp_path / "averaged")

    class Recorder(TrainerCallback):
        def on_step_end(self, args, state, control, model, **kwargs):
            biases.append(model.classifier.bias.detach().clone())

    def recording_trainer(*arguments):
        trainer = FoldTrainer(*arguments)
        trainer.add_callback(Recorder())
        return trainer

    monkeypatch.setattr(run, "FoldTrainer", recording_trainer)
    run.train(recipe, tmp_path / "plain", corpora)
    expected = torch.stack(biases[len(biases) // 2 :]).mean(dim=0)
    averaged = weights(tmp_path / "averaged")["classifier.bias"]
    torch.testing.assert_close(averaged, expected, atol=1e-7, rtol=0)
    assert not torch.allclose(averaged, weights(tmp_path / "plain")["classifier.bias"])


def test_the_stereotype_label_is_learnt_and_leaves_no_layer(
    tiny_recipe, corpora, trained, tmp_path
):
    shutil.copytree(corpora, flipped := tmp_path / "flipped")
    path = flipped / "dev" / "haspeede2_dev_taskAB.tsv"
    path.write_bytes(path.read_bytes().replace(b"\t0\r\n", b"\t1\r\n"))
    for name, data in (("one", corpora), ("other", flipped)):
        trials.run_trial("hate-stereotype", tiny_recipe("haspeede2"), data, tmp_path / name)
    one, other = weights(tmp_path / "one"), weights(tmp_path / "other")
    assert one.keys() == weights(trained["haspeede2"]).keys()
    top = "roberta.encoder.layer.3.output.dense.weight"
    assert not torch.equal(one[top], other[top])


def test_the_other_corpus_trains_only_the_side_layer(tiny_recipe, corpora, tmp_path, monkeypatch):
    seen, compute_loss = set(), SideTaskTrainer.compute_loss

    def watch(self, model, inputs, *arguments, **options):
        if model.training:
            seen.update(zip(inputs["labels"].tolist(), inputs["side_label"].tolist(), strict=True))
        return compute_loss(self, model, inputs, *arguments, **options)

    monkeypatch.setattr(SideTaskTrainer, "compute_loss", watch)
    recipe = tiny_recipe("haspeede2", "training.epochs=8")
    trials.run_trial("hate-both-corpora", recipe, corpora, tmp_path / "run")
    assert seen == {(0, UNLABELLED), (1, UNLABELLED), *((UNLABELLED, side) for side in range(3))}
    assert read_json(tmp_path / "run" / "metrics.json")["scores"]["validation"]["score"] > 0.9


def test_attention_entropy_pools_the_heads_and_skips_padding():
    first, second, third = torch.eye(3)
    heads = [torch.stack([first, first, first]), torch.stack([second, first, third])]
    attention = (0.9 * torch.stack(heads)[None]).requires_grad_()
    entropy = attention_entropy(attention, torch.tensor([[1, 1, 0]]))
    assert entropy.item() == pytest.approx(math.log(2) / 2)
    assert torch.autograd.grad(entropy, attention)[0].isfinite().all()


def test_the_entropy_term_spreads_attention(tiny_recipe, corpora, tmp_path, monkeypatch):
    def mean_entropy(weight):
        seen = []

        def watch(*arguments):
            seen.append(attention_entropy(*arguments))
            return seen[-1]

        monkeypatch.setattr(trial_trainers, "attention_entropy", watch)
        monkeypatch.setattr(trial_trainers, "ENTROPY_WEIGHT", weight)
        recipe = tiny_recipe("haspeede2", "training.epochs=8")
        trials.run_trial("hate-spread-attention", recipe, corpora, tmp_path / str(weight))
        return torch.stack(seen).mean()

    assert mean_entropy(1.0) > mean_entropy(0.0)


def test_a_trial_does_not_resume(tiny_recipe, corpora, tmp_path):
    with pytest.raises(SystemExit, match="cannot resume"):
        trials.run_trial("hate-averaged", tiny_recipe("haspeede2"), corpora, tmp_path)
