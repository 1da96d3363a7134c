"""Fitting, scoring and saving the model of one fold or stage."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import set_seed

from modeling_onlstm_capsule.adapters import merged_model
from modeling_onlstm_capsule.encoders import last_layer
from modeling_onlstm_capsule.tokenization import split_rules, with_rules
from onlstm_capsule.configuration.schema import TEMPLATES, Recipe
from onlstm_capsule.cores import limit_torch_threads
from onlstm_capsule.corpora.augmentation.copies import with_copies
from onlstm_capsule.corpora.credits import credit_fields, model_licence, stored_credits
from onlstm_capsule.corpora.examples import Corpus, Example
from onlstm_capsule.files import file_digest, write_json
from onlstm_capsule.inference.classifier import load_with_file_neutral
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.model_cards.card import render_card
from onlstm_capsule.models.adapter import save_adapter
from onlstm_capsule.models.backbones import trained_architecture
from onlstm_capsule.models.card_file import CARD_FILE, holds_users_readme, write_card
from onlstm_capsule.models.checkpoint import Checkpoint
from onlstm_capsule.models.evidence import METRICS_FILE, describe_software
from onlstm_capsule.models.trained_texts import write_digests
from onlstm_capsule.models.writing import replacing_model
from onlstm_capsule.scoring import plots
from onlstm_capsule.scoring.direction import check_directions
from onlstm_capsule.training import checkpoints, stages
from onlstm_capsule.training import output as outputs
from onlstm_capsule.training.adapters import adapter_record, round_frozen_maps, trained_tensors
from onlstm_capsule.training.checkpoints import CHECKPOINTS
from onlstm_capsule.training.class_weights import resolve_offsets
from onlstm_capsule.training.distillation import Distillation
from onlstm_capsule.training.hardware import describe_hardware
from onlstm_capsule.training.models import backbone_of, build_config, build_model
from onlstm_capsule.training.results import VALIDATION, learning_curve, score_sets
from onlstm_capsule.training.tokenizer import build_tokenizer
from onlstm_capsule.training.trainer import FoldTrainer, build_arguments

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """What a run needs besides its recipe and its data.

    A stage also has the `whole` recipe, and the folder of the stage before it if there is one.
    """

    output: Path
    overwrite: bool = False
    callbacks: Sequence[Any] = ()
    whole: Recipe | None = None
    earlier_stage: Path | None = None


def describe_run(recipe: Recipe, corpus: Corpus) -> dict[str, Any]:
    """Record the recipe, the data, the hardware and the software, for `metrics.json`."""
    return {
        "recipe": recipe.model_dump(mode="json", exclude_none=True),
        **({"dataset": corpus.hub_dataset} if corpus.hub_dataset else {}),
        "file_digests": corpus.file_digests,
        "hardware": describe_hardware(),
        **describe_software(),
    }


class Run:
    """What the folds of one run share."""

    def __init__(self, recipe: Recipe, corpus: Corpus, job: Job, claims: ExitStack) -> None:
        """`claims` holds the output for this run alone, from its first write to its end."""
        self.claims, self.has_started, self.job = claims, False, job
        limit_torch_threads()
        self.recipe, self.corpus = recipe, corpus
        self.output, self.overwrite = job.output, job.overwrite
        self.arguments = build_arguments(recipe.training, job.output / CHECKPOINTS)
        self.is_main = self.arguments.process_index == 0
        self.identity = outputs.run_identity(recipe, corpus, self.arguments.world_size)
        if earlier_stage := job.earlier_stage:
            self.identity["earlier stage"] = file_digest(earlier_stage / METRICS_FILE)
        self._check_output()
        self.backbone = backbone_of(recipe, earlier_stage)
        self.config = build_config(recipe, self.backbone, corpus.task)
        if corpus.unsettled and trained_architecture(self.backbone.config()):
            check_directions(corpus.unsettled, load_with_file_neutral(self.backbone, None))
        self.offsets = resolve_offsets(recipe.training.logit_offsets, corpus.task)
        self.base = self.backbone.base() if recipe.adapter else None
        self.distillation = (
            Distillation(recipe, corpus.task, earlier_stage) if recipe.distillation else None
        )
        teachers = self.distillation.teachers if self.distillation else []
        # A model inherits the licences of the data that its teachers and its starting weights saw.
        earlier = [*(teacher.config for teacher in teachers), self.config.to_dict()]
        self.credits = {
            k: v for c in earlier for k, v in stored_credits(c).items()
        } | corpus.credits
        self.config.update(credit_fields(self.credits))
        self.provenance = describe_run(recipe, corpus) | {
            **({"base_model": self.base.name} if self.base and self.base.revision else {}),
            "hardware": describe_hardware() | {"processes": self.arguments.world_size},
            "seed": recipe.training.seed,
            "precision": "bf16" if self.arguments.bf16 else "fp32",
        }

    def train_fold(
        self, fold: int, training: list[Example], validation: list[Example], folder: Path
    ) -> None:
        """Train one model, and write it in `folder` with its scores and its card."""
        data, mixed = self.recipe.data, self.corpus.added_to_folds
        learnt = with_copies(training, data.copies, data.split_seed) + mixed
        trainer = self._fit(fold, learnt, validation, folder)
        if self.is_main:
            state, templates = trainer.state, len(self.corpus.mixture.get(TEMPLATES, ()))
            curve = learning_curve(state.log_history)
            best_epoch = max(curve, key=lambda epoch: epoch["validation_score"])["epoch"]
            chart = plots.learning_curves(curve, best_epoch)
            (folder / outputs.CURVES_FILE).write_bytes(plots.to_png(chart))
            classifier, results = self._score_and_save(trainer, validation, folder)
            metrics = {
                **results,
                "fold": fold,
                "training_rows": len(training),
                "template_rows": templates,
                "mixed_rows": {name: len(rows) for name, rows in self.corpus.mixture.items()},
                "best_epoch": best_epoch,
                "epochs": curve,
                "duration_seconds": state.log_history[-1]["seconds"],
            }
            metrics |= self.provenance | {"rows_digest": self.identity["rows"]}
            if self.job.whole:
                metrics = stages.with_stages(metrics, self.job.whole, self.job.earlier_stage)
            earlier = [self.backbone, *(self.distillation.models if self.distillation else ())]
            write_digests(folder, [example.text for example in learnt], earlier)
            if holds_users_readme(folder):
                logger.warning("%s is yours, so no card replaces it.", folder / CARD_FILE)
            else:
                write_card(folder, render_card(classifier, metrics))
            write_json(folder / METRICS_FILE, metrics)
            checkpoints.remove_checkpoints(folder)
        self._wait_for_everyone()

    def _fit(
        self, fold: int, training: list[Example], validation: list[Example], folder: Path
    ) -> FoldTrainer:
        """A Trainer that holds the best epoch's model."""
        recipe = self.recipe
        set_seed(recipe.training.seed)
        model = build_model(recipe, self.backbone, self.config)
        if recipe.adapter and self.arguments.bf16:
            round_frozen_maps(model)
        settings = recipe.model
        tokenizer = build_tokenizer(
            self.backbone, settings.max_length, settings.lowercase, bool(settings.latin_only)
        )
        self.prepare(folder)
        if checkpoint := checkpoints.last_checkpoint(folder):
            logger.info("Resuming from %s", checkpoint)
            # A run keeps the text rules that it began with.
            begun = Checkpoint(str(checkpoint), checkpoint).tokenizer()
            tokenizer = with_rules(begun, split_rules(begun)[0], settings.max_length)
        logger.info(
            "%s%s training and %s validation rows, in %s on %s",
            "" if self.corpus.validation else f"Fold {fold} of {recipe.data.folds}: ",
            f"{len(training):,}",
            f"{len(validation):,}",
            self.provenance["precision"],
            self.arguments.device,
        )
        self.arguments.output_dir = str((folder / CHECKPOINTS).resolve())
        lessons = None
        if self.distillation:
            lessons = self.distillation.lessons(
                training, tokenizer, folder / CHECKPOINTS, self.arguments.bf16, self.is_main
            )
        trainer = FoldTrainer(
            model,
            tokenizer,
            self.arguments,
            recipe,
            self.corpus.task,
            training,
            validation,
            lessons,
        )
        for callback in self.job.callbacks:
            trainer.add_callback(callback)
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        if self.is_main and trainer.state.best_global_step:
            checkpoints.best_checkpoint(folder, trainer.state.best_global_step)
        return trainer

    def _score_and_save(
        self, trainer: FoldTrainer, validation: list[Example], folder: Path
    ) -> tuple[TorchClassifier, dict[str, Any]]:
        model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
        bias, tokenizer = last_layer(model).bias, trainer.processing_class
        bias.data += bias.new_tensor(self.offsets)
        with replacing_model(folder, outputs.model_files(self.identity)) as staging:
            if self.base:
                record = adapter_record(model, self.recipe, self.base, model_licence(self.credits))
                tensors, rules = trained_tensors(model), split_rules(tokenizer)[0]
                save_adapter(staging, record, tensors, rules)
                # Reloaded, so that the scores are those of the rounded weights.
                model = merged_model(staging).to(model.device)
            sets = {VALIDATION: validation, **self.corpus.tests}
            # An adapter runs in int8, so fp32 would take longer and calibrate it no better.
            in_bf16 = bool(self.base and self.arguments.bf16)
            results = score_sets(
                TorchClassifier(model, tokenizer), sets, folder, self.recipe, in_bf16
            )
            if self.base:
                record.temperature = results["calibration"]["temperature"]
                record.config["label_thresholds"] = getattr(model.config, "label_thresholds", None)
                save_adapter(staging, record, tensors, rules)
            else:
                model.save_pretrained(staging)
                tokenizer.save_pretrained(staging)
        return TorchClassifier(model, tokenizer), results

    def prepare(self, folder: Path) -> None:
        """Touch the output only now that all inputs have loaded, so a bad one loses nothing."""
        self._wait_for_everyone()
        if self.is_main:
            if not self.has_started:
                self.claims.enter_context(outputs.claimed(self.output))
                # Again, since another run may have come and gone while the inputs loaded.
                self._check_output()
                outputs.start_output(self.output, self.recipe, self.identity, self.overwrite)
            checkpoints.prepare_to_resume(folder)
        self.has_started = True
        self._wait_for_everyone()

    def _check_output(self) -> None:
        sets = [VALIDATION, *self.corpus.tests]
        outputs.check_output(self.output, self.identity, sets, self.overwrite)

    def _wait_for_everyone(self) -> None:
        self.arguments.distributed_state.wait_for_everyone()
