"""Learning from the scores of teachers, on the training texts and on splices of them."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax

from onlstm_capsule.configuration.schema import EARLIER_STAGE, Recipe
from onlstm_capsule.corpora.examples import LANGUAGE, Example, label_table, unlabelled
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import replacing_path
from onlstm_capsule.inference.classifier import Classifier, load
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.labels.tasks import Task
from onlstm_capsule.models.evidence import read_metrics
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.training.checkpoints import TEACHER_LOGITS
from onlstm_capsule.training.hardware import uses_gpu
from onlstm_capsule.training.ngrams import ngram_logits

logger = logging.getLogger(__name__)

_SPLIT_KEYS = ("sources", "folds", "fold", "split_seed", "group_repeats", "hold_out", "focus")


@dataclass(frozen=True)
class Lessons:
    """Texts, each with the probabilities to learn: its labels, or a teacher's softened scores."""

    texts: list[str]
    targets: NDArray
    temperature: float = 1.0


def load_teacher(model: Model, recipe: Recipe, task: Task) -> Classifier:
    """Load a teacher, and check that its labels fit the task.

    A multi-label teacher need share only some of the labels.
    """
    teacher = load(model, Overrides(recipe.data.neutral_label), "cuda" if uses_gpu() else "cpu")
    shares_some = (
        task.multi_label and teacher.task.multi_label and {*teacher.labels} & {*task.labels}
    )
    if teacher.task != task and not shares_some:
        raise InputError(
            f"The teacher's labels are {', '.join(teacher.labels)}, "
            f"and the data's are {', '.join(task.labels)}."
        )
    # Without a main corpus there are no folds, and the split does not choose what validates.
    if recipe.data.corpus and model.folder and (metrics := read_metrics(model.folder)):
        theirs, ours = metrics["recipe"]["data"], recipe.data.model_dump(mode="json")
        if changed := [key for key in _SPLIT_KEYS if theirs.get(key) != ours[key]]:
            logger.warning(
                "The teacher had another data.%s, so it may have learnt the validation rows.",
                changed[0],
            )
    return teacher


def splice_examples(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """Make texts that each join a run of words from one example to a run from another.

    A teacher is sure of the texts that it learnt, and shows its judgement only on new ones.
    """
    generator = random.Random(seed)

    def run_of_words(example: Example) -> list[str]:
        words = example.text.split()
        length = round(len(words) * generator.uniform(0.2, 0.7)) or len(words)
        start = generator.randint(0, len(words) - length)
        return words[start : start + length]

    pairs = [generator.choices(examples, k=2) for _ in range(count)]
    return [replace(a, text=" ".join(run_of_words(a) + run_of_words(b))) for a, b in pairs]


class Distillation:
    """What a recipe's teachers make of its training rows."""

    def __init__(self, recipe: Recipe, task: Task, earlier_stage: Path | None = None) -> None:
        assert recipe.distillation is not None
        stages = {EARLIER_STAGE: earlier_stage} if earlier_stage else {}
        self.settings, self.seed, self.task = recipe.distillation, recipe.training.seed, task
        try:
            self.models = [resolve(stages.get(name, name)) for name in recipe.teachers]
        except InputError as error:
            raise InputError(
                f"{error} Train the teacher first, and name it "
                "with --set distillation.teacher=MODEL."
            ) from error
        self.teachers = [load_teacher(model, recipe, task) for model in self.models]
        known = {label for teacher in self.teachers for label in teacher.labels}
        if untaught := [label for label in task.labels if label not in known]:
            raise InputError(f"No teacher has the label {untaught[0]}.")

    def lessons(
        self, training: Sequence[Example], tokenizer: Any, checkpoints: Path, bf16: bool, save: bool
    ) -> Lessons:
        """Make the texts and targets that the student learns.

        The teachers' logits are kept, so a resumed run learns the same and starts at once.
        """
        settings = self.settings
        # N-grams know one language, and a splice of two would be lost on them.
        pool = [e for e in training if e.language == LANGUAGE or not settings.ngram_weight]
        splices = splice_examples(pool, round(settings.splices_per_row * len(pool)), self.seed)
        examples = [*training, *(unlabelled(splice, self.task) for splice in splices)]
        labels = label_table(examples, self.task)
        if not self.task.multi_label:
            labels[np.isnan(labels).any(axis=1)] = np.nan
        usual = settings.label_share or 0
        shares = np.array([[usual if e.label_share is None else e.label_share] for e in examples])
        # A row that keeps all of its labels is not shown to the teachers.
        is_taught = (shares[:, 0] < 1) | np.isnan(labels).all(axis=1)
        if (path := checkpoints / TEACHER_LOGITS).is_file():
            logits = np.load(path)
        else:
            logits = np.zeros_like(labels)
            logits[is_taught] = self._mean_logits([*compress(examples, is_taught)], tokenizer, bf16)
            if save:
                checkpoints.mkdir(parents=True, exist_ok=True)
                with replacing_path(path) as partial, partial.open("wb") as stream:
                    np.save(stream, logits)
        softened = logits.astype(np.float64) / settings.temperature
        scores = expit(softened) if self.task.multi_label else softmax(softened, axis=1)
        taught = scores + shares * np.nan_to_num(labels - scores)
        targets = np.where(is_taught[:, None], taught, labels)
        return Lessons([example.text for example in examples], targets, settings.temperature)

    def _mean_logits(self, examples: Sequence[Example], tokenizer: Any, bf16: bool) -> NDArray:
        """Of each text and label, the weighted mean over the teachers that know both."""
        texts = [example.text for example in examples]
        with torch.autocast("cuda" if uses_gpu() else "cpu", torch.bfloat16, bf16):
            opinions = [teacher_logits(teacher, texts, self.task) for teacher in self.teachers]
        weights = list(self.settings.teacher_weights or [1.0] * len(opinions))
        if self.settings.ngram_weight:
            opinions.append(self._ngram_logits(examples, tokenizer))
            weights.append(self.settings.ngram_weight)
        mean = np.ma.average(np.ma.masked_invalid(opinions), axis=0, weights=weights)
        return np.asarray(mean, dtype=np.float32)

    def _ngram_logits(self, examples: Sequence[Example], tokenizer: Any) -> NDArray:
        logger.info("Fitting the n-gram teacher")
        rows = [index for index, e in enumerate(examples) if e.language == LANGUAGE]
        read = tokenizer.backend_tokenizer.normalizer.normalize_str
        texts = [read(examples[index].text) for index in rows]
        labels = label_table(examples, self.task)[rows]
        # A copy's surroundings would thin out the words that earned its label.
        first = {examples[row].group: place for place, row in reversed([*enumerate(rows)])}
        learnt = sorted(first.values())
        logits = np.full((len(examples), len(self.task.labels)), np.nan, dtype=np.float32)
        logits[rows] = ngram_logits([texts[place] for place in learnt], labels[learnt], texts)
        if self.task.multi_label:
            return logits
        # Each class was fitted against the rest, and a softmax needs all of them.
        logits[np.isnan(logits).any(axis=1)] = np.nan
        return np.asarray(log_expit(logits))


def teacher_logits(teacher: Classifier, texts: list[str], task: Task) -> NDArray[np.float32]:
    """Score texts with a teacher, as `(texts, labels)` with NaN for a label that it lacks."""
    logger.info("A teacher scores %s texts", f"{len(texts):,}")
    by_window = teacher.window_logits(texts, progress=True)
    joined = np.array([teacher.scorer.join(windows) for windows in by_window])
    by_label, unknown = (
        dict(zip(teacher.labels, joined.T, strict=True)),
        np.full(len(texts), np.nan),
    )
    return np.stack([by_label.get(label, unknown) for label in task.labels], 1, dtype=np.float32)
