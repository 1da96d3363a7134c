"""Running a recipe from its data to a scored model."""

import logging
import shutil
from pathlib import Path
from typing import Any

from transformers import set_seed

from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.model_cards.card import CARD_FILE, render_card
from onlstm_capsule.model_cards.evidence import METRICS_FILE, describe_software
from onlstm_capsule.scoring import plots
from onlstm_capsule.training import output as outputs
from onlstm_capsule.training.class_weights import resolve_weights
from onlstm_capsule.training.copies import with_copies
from onlstm_capsule.training.corpora import load_corpus
from onlstm_capsule.training.distillation import (
    Lessons,
    load_teacher,
    splice_examples,
    teacher_logits,
)
from onlstm_capsule.training.examples import Corpus, Example
from onlstm_capsule.training.folds import split_fold
from onlstm_capsule.training.hardware import describe_hardware
from onlstm_capsule.training.models import build_config, build_model
from onlstm_capsule.training.results import learning_curve, score_sets, summarise_folds
from onlstm_capsule.training.tokenizer import build_tokenizer
from onlstm_capsule.training.trainer import FoldTrainer, build_arguments

logger = logging.getLogger(__name__)


def train(
    recipe: Recipe, output: str | Path, data: str | Path | None = None, overwrite: bool = False
) -> dict[str, Any] | None:
    """Train `recipe` into `output`, or continue it there if it was interrupted.

    Returns the content of `metrics.json`; under `accelerate launch`, in the main process only.
    """
    output = Path(output)
    corpus = load_corpus(recipe.data, data)
    splits = {fold: split_fold(corpus, recipe.data, fold) for fold in recipe.data.chosen_folds}
    resolve_weights(recipe.training.class_weights, corpus.task, corpus.training)
    run = _Run(recipe, corpus, output, overwrite)
    if recipe.data.fold != "all":
        run.train_fold(recipe.data.fold, *splits[recipe.data.fold], output)
    else:
        folders = {fold: output / f"fold-{fold}" for fold in splits}
        for fold, folder in folders.items():
            if overwrite or not outputs.is_finished(folder):
                run.train_fold(fold, *splits[fold], folder)
        if run.is_main:
            folds = [read_json(folder / METRICS_FILE) for folder in folders.values()]
            write_json(output / METRICS_FILE, summarise_folds(folds) | run.provenance)
    return read_json(output / METRICS_FILE) if run.is_main else None


class _Run:
    """What the folds of one run share."""

    def __init__(self, recipe: Recipe, corpus: Corpus, output: Path, overwrite: bool) -> None:
        self.recipe, self.corpus, self.output, self.overwrite = recipe, corpus, output, overwrite
        self.arguments = build_arguments(recipe.training, output / outputs.CHECKPOINTS)
        self.is_main = self.arguments.process_index == 0
        self.identity = outputs.run_identity(recipe, corpus, self.arguments.world_size)
        outputs.check_output(output, self.identity, overwrite)
        self.config = build_config(recipe, corpus.task.labels, corpus.task.multi_label)
        self.teacher = None
        if recipe.distillation:
            self.teacher = load_teacher(recipe.distillation.teacher, recipe, corpus.task)
            inherited = [*self.teacher.config.get("trained_on", ()), *self.config.trained_on]
            self.config.trained_on = list(dict.fromkeys(inherited))
        self.provenance = {
            "recipe": recipe.model_dump(mode="json", exclude_none=True),
            "seed": recipe.training.seed,
            "precision": "bf16" if self.arguments.bf16 else "fp32",
            "hardware": describe_hardware() | {"processes": self.arguments.world_size},
            **describe_software(),
        }

    def train_fold(
        self, fold: int, training: list[Example], validation: list[Example], folder: Path
    ) -> None:
        learnt = with_copies(training, self.recipe.data) + self.corpus.added_to_folds
        state = self._fit(fold, learnt, validation, folder)
        if self.is_main:
            curve = learning_curve(state.log_history)
            best_epoch = max(curve, key=lambda epoch: epoch["validation_score"])["epoch"]
            chart = plots.learning_curves(curve, best_epoch)
            (folder / outputs.CURVES_FILE).write_bytes(plots.to_png(chart))
            # Reloaded, so that the scores are those of what was saved.
            classifier = Classifier.load(folder)
            metrics = {
                **score_sets(classifier, validation, self.corpus.tests, folder),
                "fold": fold,
                "training_rows": len(training),
                "template_rows": len(self.corpus.templates),
                "extra_rows": len(self.corpus.extras),
                "best_epoch": best_epoch,
                "epochs": curve,
                "duration_seconds": state.log_history[-1]["seconds"],
            }
            metrics |= self.provenance
            (folder / CARD_FILE).write_text(render_card(classifier, metrics), encoding="utf-8")
            write_json(folder / METRICS_FILE, metrics)
            shutil.rmtree(folder / outputs.CHECKPOINTS)
        self._wait_for_everyone()

    def _fit(
        self, fold: int, training: list[Example], validation: list[Example], folder: Path
    ) -> Any:
        """Save the best epoch's model in `folder`, and return the Trainer's state."""
        recipe = self.recipe
        set_seed(recipe.training.seed)
        model = build_model(recipe, self.config)
        tokenizer = build_tokenizer(recipe.model.backbone, recipe.model.max_length)
        self._prepare(folder)
        logger.info(
            "Fold %d of %d: %s training and %s validation rows, in %s on %s",
            fold,
            recipe.data.folds,
            f"{len(training):,}",
            f"{len(validation):,}",
            self.provenance["precision"],
            self.arguments.device,
        )
        self.arguments.output_dir = str((folder / outputs.CHECKPOINTS).resolve())
        trainer = FoldTrainer(
            model,
            tokenizer,
            self.arguments,
            recipe.training,
            self.corpus.task,
            training,
            validation,
            self._lessons(training, folder),
        )
        if checkpoint := outputs.last_checkpoint(folder):
            logger.info("Resuming from %s", checkpoint)
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        if self.is_main:
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        return trainer.state

    def _lessons(self, training: list[Example], folder: Path) -> Lessons | None:
        if self.teacher is None or (settings := self.recipe.distillation) is None:
            return None
        count = settings.splices_per_row * len(training)
        examples = training + splice_examples(training, count, self.recipe.training.seed)
        logits = teacher_logits(
            self.teacher, examples, folder / outputs.CHECKPOINTS, self.arguments.bf16, self.is_main
        )
        return Lessons(examples, logits, settings.temperature)

    def _prepare(self, folder: Path) -> None:
        """Touch the output only now that all inputs have loaded, so a bad one loses nothing."""
        self._wait_for_everyone()
        if self.is_main:
            outputs.start_output(self.output, self.recipe, self.identity, self.overwrite)
            outputs.remove_partial_checkpoints(folder)
        self.overwrite = False
        self._wait_for_everyone()

    def _wait_for_everyone(self) -> None:
        self.arguments.distributed_state.wait_for_everyone()
