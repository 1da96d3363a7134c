"""Learning from the scores of teachers, on the training texts and on splices of them."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import replacing_path
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.runs.checkpoints import TEACHER_LOGITS
from onlstm_capsule.runs.evidence import read_metrics
from onlstm_capsule.runs.sources import model_folder
from onlstm_capsule.tasks import Task

logger = logging.getLogger(__name__)

_SPLIT_KEYS = ("sources", "folds", "fold", "split_seed", "group_repeats", "hold_out")


@dataclass(frozen=True)
class Lessons:
    """Texts, each with the probabilities to learn: its labels, or a teacher's softened scores."""

    texts: list[str]
    targets: NDArray
    temperature: float = 1.0


def load_teacher(name: str, recipe: Recipe, task: Task) -> Classifier:
    try:
        teacher = Classifier.load(name, neutral_label=recipe.data.neutral_label)
    except InputError as error:
        raise InputError(
            f"{error} Train the teacher first, and name it with --set distillation.teacher=MODEL."
        ) from error
    if teacher.task != task:
        raise InputError(
            f"The teacher's labels are {', '.join(teacher.labels)}, "
            f"and the data's are {', '.join(task.labels)}."
        )
    if metrics := read_metrics(model_folder(name) or Path(name)):
        theirs, ours = metrics["recipe"]["data"], recipe.data.model_dump(mode="json")
        if changed := [key for key in _SPLIT_KEYS if theirs.get(key) != ours[key]]:
            logger.warning(
                "The teacher had another data.%s, so it may have learnt the validation rows.",
                changed[0],
            )
    return teacher


def splice_examples(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """Each joins a run of words from one text to a run from another.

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


def teacher_lessons(
    teacher: Classifier, examples: Sequence[Example], logits: NDArray, temperature: float
) -> Lessons:
    softened = replace(teacher.scorer, calibration_temperature=temperature)
    targets = np.array([softened.scores(row[None]) for row in logits])
    return Lessons([example.text for example in examples], targets, temperature)


def teacher_logits(
    teachers: Sequence[Classifier],
    examples: Sequence[Example],
    checkpoints: Path,
    bf16: bool,
    save: bool,
) -> NDArray[np.float32]:
    """Their mean. It is kept, so that a resumed run learns the same and starts at once."""
    if (path := checkpoints / TEACHER_LOGITS).is_file():
        return np.load(path)
    texts = [example.text for example in examples]
    with torch.autocast("cuda" if torch.cuda.is_available() else "cpu", torch.bfloat16, bf16):
        logits = np.mean([_logits(teacher, texts) for teacher in teachers], axis=0)
    if save:
        checkpoints.mkdir(parents=True, exist_ok=True)
        with replacing_path(path) as partial, partial.open("wb") as stream:
            np.save(stream, logits)
    return logits


def _logits(teacher: Classifier, texts: list[str]) -> NDArray[np.float32]:
    logger.info("A teacher scores %s texts", f"{len(texts):,}")
    by_window = teacher.window_logits(texts, progress=True)
    return np.array([teacher.scorer.join(windows) for windows in by_window], dtype=np.float32)
