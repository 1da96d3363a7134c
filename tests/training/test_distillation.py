import shutil

import numpy as np
import pytest
import torch
from scipy.special import expit

from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.training import distillation
from onlstm_capsule.training.distillation import Distillation, Lessons, splice_examples
from onlstm_capsule.training.loss import partial_loss
from onlstm_capsule.training.run import train
from onlstm_capsule.training.tokenizer import build_tokenizer

pytestmark = pytest.mark.slow


def test_a_student_learns_its_teachers_scores_and_not_the_labels(
    tiny_recipe, trained, corpora, tmp_path
):
    teacher = shutil.copytree(trained["haspeede2"], tmp_path / "teacher")
    contrary = Classifier.load(teacher).backend.model
    for weight in contrary.classifier.parameters():
        weight.data *= -1
    contrary.save_pretrained(teacher)
    scores = {}
    for name, folder in (("faithful", trained["haspeede2"]), ("contrary", teacher)):
        recipe = tiny_recipe(
            "haspeede2-small", f"distillation.teacher={folder}", "training.epochs=4"
        )
        scores[name] = train(recipe, tmp_path / name, corpora)["epochs"][-1]["validation_score"]
    assert scores["faithful"] > 0.8 and scores["contrary"] < 0.3
    assert str(teacher) not in (tmp_path / "contrary" / "README.md").read_text(encoding="utf-8")
    assert read_json(tmp_path / "contrary" / "config.json")["trained_on"] == ["haspeede2"]
    models = (Classifier.load(folder) for folder in (teacher, tmp_path / "contrary"))
    assert [model.scorer.window_overlap for model in models] == [0.5, 0.125]


def test_several_teachers_are_averaged_and_each_is_kept_private_and_safe(
    tiny_recipe, trained, corpora, tmp_path, monkeypatch
):
    first, run = trained["haspeede2"], tmp_path / "run"
    louder = Classifier.load(second := shutil.copytree(first, tmp_path / "second")).backend.model
    for weight in louder.classifier.parameters():
        weight.data *= 3
    louder.save_pretrained(second)
    learnt = []

    def watched(texts, targets, temperature):
        learnt.append((texts[0], np.log(targets[0]) * temperature))
        return Lessons(texts, targets, temperature)

    monkeypatch.setattr("onlstm_capsule.training.distillation.Lessons", watched)
    teachers = f"distillation.teacher=[{first},{second}]"
    train(recipe := tiny_recipe("haspeede2-small", teachers, "training.epochs=1"), run, corpora)
    ((text, logits),) = learnt
    expected = 2 * Classifier.load(first).window_logits([text])[0][0]
    assert np.diff(logits) == pytest.approx(np.diff(expected), abs=0.1)
    assert str(second) not in (run / "README.md").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="holds the teacher itself"):
        train(recipe, second, corpora, overwrite=True)


def test_an_unfit_teacher_is_refused_before_anything_is_written(
    tiny_recipe, exported, corpora, tmp_path
):
    for teacher, message in (
        (tmp_path, "Train the teacher first"),
        (exported["ami"], "labels are"),
    ):
        with pytest.raises(InputError, match=message):
            recipe = tiny_recipe("haspeede2-small", f"distillation.teacher={teacher}")
            train(recipe, tmp_path / "run", corpora)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_loss_is_least_at_the_teachers_logits(multi_label):
    teacher = torch.tensor([[2.0, -1.0, 0.5]])
    for shift, is_flat in ((0.0, True), (1.0, False)):
        logits = (teacher + torch.tensor([shift, 0, 0])).requires_grad_()
        targets = (teacher / 2).sigmoid() if multi_label else (teacher / 2).softmax(dim=1)
        partial_loss(logits, targets, multi_label, temperature=2.0).backward()
        assert bool(logits.grad.abs().max() < 1e-6) == is_flat


def test_splices_are_new_texts_of_training_words_and_repeat_with_the_seed():
    examples = [Example(w, " ".join(f"{w}{n}" for n in range(10)), 0, w) for w in "abc"]
    splices = splice_examples(examples, 20, seed=1)
    assert splices == splice_examples(examples, 20, seed=1) != splice_examples(examples, 20, seed=2)
    words = {word for example in examples for word in example.text.split()}
    assert all({*splice.text.split()} < words for splice in splices)
    assert len({example.text for example in [*examples, *splices]}) > 20


def test_each_label_is_the_weighted_mean_of_the_teachers_that_know_it_mixed_with_its_gold(
    tiny_recipe, adapter, backbone, tmp_path, monkeypatch
):
    settings = f"{{teacher: {adapter}, teacher_weights: [3], ngram_weight: 1, label_share: 0.25"
    recipe = tiny_recipe("moderation", f"distillation={settings}, temperature: 1}}")
    rows = [Example("1", "oggi sole", (1, None), "a"), Example("2", "today", (0, 1), "b", "en")]
    monkeypatch.setattr(
        distillation, "ngram_logits", lambda _, __, texts: np.array([[2.0, np.nan]] * len(texts))
    )
    teaching = Distillation(recipe, task_for(["hate", "toxicity"], multi_label=True))
    lessons = teaching.lessons(rows, build_tokenizer(backbone), tmp_path, False, False)
    italian, english = (
        own[0] for own in teaching.teachers[0].window_logits(["oggi sole", "today"])
    )
    expected = [
        [0.25 + 0.75 * expit((3 * italian[1] + 2) / 4), expit(italian[0])],
        [0.75 * expit(english[1]), 0.25 + 0.75 * expit(english[0])],
    ]
    assert lessons.targets[:2] == pytest.approx(np.array(expected), abs=1e-4)
    assert len(lessons.texts) == 4 and "today" not in " ".join(lessons.texts[2:])
    with pytest.raises(InputError, match="No teacher has the label threat"):
        Distillation(recipe, task_for(["hate", "threat"], multi_label=True))


@pytest.mark.parametrize(("of_hate", "mixed"), [(2.0, True), (np.nan, False)])
def test_ngrams_join_the_teacher_of_two_classes_only_if_they_know_both(
    tiny_recipe, trained, backbone, tmp_path, monkeypatch, of_hate, mixed
):
    settings = f"{{teacher: {trained['haspeede2']}, ngram_weight: 1, splices_per_row: 0"
    recipe = tiny_recipe("haspeede2-small", f"distillation={settings}, temperature: 1}}")
    monkeypatch.setattr(distillation, "ngram_logits", lambda *_: np.array([[-2.0, of_hate]]))
    teaching = Distillation(recipe, task_for(["not_hate", "hate"]))
    rows = [Example("1", "oggi sole", 0, "a")]
    lessons = teaching.lessons(rows, build_tokenizer(backbone), tmp_path, False, False)
    harmless, hate = teaching.teachers[0].window_logits(["oggi sole"])[0][0]
    expected = expit((hate - harmless + 2) / 2 if mixed else hate - harmless)
    assert lessons.targets[0] == pytest.approx([1 - expected, expected], abs=1e-4)


def test_ngrams_know_a_misspelt_word_and_nothing_of_a_label_in_one_class():
    learnt = [f"{word} {n}" for word in ("tuono", "mare") for n in range(5)]
    labels = np.array([[1, 0]] * 5 + [[0, np.nan]] * 5)
    logits = distillation.ngram_logits(learnt, labels, ["tuonno", "maree"])
    assert logits[0, 0] > 0 > logits[1, 0] and np.isnan(logits[:, 1]).all()
