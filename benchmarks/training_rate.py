"""Training rate and memory of each head, against the stock classifier and the Trainer's defaults.

python benchmarks/training_rate.py haspeede2 --data PATH_TO_CORPUS
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainerCallback, TrainingArguments

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.training.hardware import choose_precision, describe_hardware
from onlstm_capsule.training.models import build_config, build_model
from onlstm_capsule.training.tokenizer import build_tokenizer
from onlstm_capsule.training.trainer import FoldTrainer, build_arguments

WARM_UP_STEPS = 2


class StepTimes(TrainerCallback):
    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.times: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.times.append(time.perf_counter())
        control.should_training_stop = len(self.times) == self.steps

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_evaluate = control.should_save = False


def measure(recipe: Recipe, data: str | None, steps: int, plain: bool) -> tuple[float, float]:
    """Examples a second, and peak memory in GB. One seed gives every head the same batches."""
    corpus = load_corpus(recipe.data, data)
    training, validation = split_fold(corpus, recipe.data, 1)
    model = build_model(recipe, build_config(recipe, corpus.task.labels))
    tokenizer = build_tokenizer(recipe.model.backbone, recipe.model.max_length)
    clock = StepTimes(WARM_UP_STEPS + steps)
    with tempfile.TemporaryDirectory() as folder:
        arguments = build_arguments(recipe.training, Path(folder))
        trainer = FoldTrainer(
            model, tokenizer, arguments, recipe, corpus.task, training, validation
        )
        if plain:
            arguments = TrainingArguments(folder, disable_tqdm=True)
            trainer = Trainer(
                model.requires_grad_(),
                arguments,
                train_dataset=[
                    {**tokenizer(row.text, truncation=True), "labels": row.label}
                    for row in training
                ],
                processing_class=tokenizer,
            )
        trainer.add_callback(clock)
        trainer.train()
    examples = steps * trainer.get_total_train_batch_size(arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    return examples / (clock.times[-1] - clock.times[WARM_UP_STEPS - 1]), peak_bytes / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--data")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], dest="changes")
    arguments = parser.parse_args()

    rates = {}
    print("| Architecture | Examples a second | Against stock | Against defaults | Peak memory |")
    for name in ("defaults", "stock", "cnn_onlstm", "onlstm_capsule"):
        architecture = "stock" if (plain := name == "defaults") else name
        changes = [*arguments.changes, f"model.architecture={architecture}"]
        recipe = load_recipe(arguments.recipe, changes)
        # A process each, so that one's peak memory is not the next one's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            job = pool.submit(measure, recipe, arguments.data, arguments.steps, plain)
            rates[name], memory = job.result()
        ratios = (
            f"{rates[name] / rates[k]:.2f}" if k in rates else "" for k in ("stock", "defaults")
        )
        print(f"| `{name}` | {rates[name]:.2f} | {' | '.join(ratios)} | {memory:.1f} GB |")
    print(choose_precision(recipe.training.precision), describe_hardware())


if __name__ == "__main__":
    main()
