"""Setting up transformers' `Trainer` for one fold of a recipe."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from transformers import PrinterCallback, Trainer, TrainingArguments

from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.configuration.schema import Recipe, TrainingSettings
from onlstm_capsule.corpora.examples import Example, label_table
from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.tasks import Task
from onlstm_capsule.scoring import multi_label
from onlstm_capsule.scoring.metrics import TaskMetric
from onlstm_capsule.training import windows
from onlstm_capsule.training.batching import EpochSampler
from onlstm_capsule.training.callbacks import (
    MidEpochCheckpoints,
    Progress,
    StopIfDiverged,
    Stopwatch,
)
from onlstm_capsule.training.class_weights import resolve_weights
from onlstm_capsule.training.distillation import Lessons
from onlstm_capsule.training.hardware import choose_precision, uses_gpu
from onlstm_capsule.training.learning_rates import spread_rates
from onlstm_capsule.training.loss import partial_loss
from onlstm_capsule.training.packing import packed

logger = logging.getLogger(__name__)

# A CPU builds and caches bf16 kernels for each shape. In fp32, padding only adds work.
BF16_PAD_MULTIPLE = 8
BF16_PACKED_MULTIPLE = 32
# With one epoch there is none to choose, and calibration scores all the rows afterwards.
ROWS_TO_CHECK_ONE_EPOCH = 500
# What `training.arguments` may change.
_USUAL = {"optim": "adamw_torch_fused", "logging_steps": 10, "report_to": "none"}
# What would undo a choice of ours, though we do not set it by this name.
_IMPLIED = (
    "fp16",
    "train_sampling_strategy",
    "save_steps",
    "greater_is_better",
    "data_seed",
    "label_smoothing_factor",
    "hub_token",
    "push_to_hub",
)
# The recipe's key for each of transformers' arguments that has another name there.
_RECIPE_KEYS = {
    "num_train_epochs": "epochs",
    "per_device_train_batch_size": "batch_size",
    "per_device_eval_batch_size": "batch_size",
    "lr_scheduler_type": "schedule",
    "warmup_steps": "warmup_share",
    "activation_checkpointing": "gradient_checkpointing",
    "bf16": "precision",
    "fp16": "precision",
    "train_sampling_strategy": "group_by_length",
    "save_steps": "checkpoint_steps",
}


def build_arguments(
    settings: TrainingSettings, checkpoints: Path, validates: bool = True
) -> TrainingArguments:
    """Turn a recipe's training settings into transformers' arguments.

    Under `accelerate launch`, this also joins the process to the others.

    A run that `validates` keeps checkpoints, and ends with its best epoch.
    """
    use_cpu = not uses_gpu()
    schedule = "constant_with_warmup" if settings.schedule == "constant" else settings.schedule
    ours: dict[str, Any] = {
        "output_dir": str(checkpoints),
        "seed": settings.seed,
        "num_train_epochs": settings.epochs,
        "per_device_train_batch_size": settings.batch_size,
        "per_device_eval_batch_size": settings.batch_size,
        "gradient_accumulation_steps": settings.gradient_accumulation_steps,
        "learning_rate": settings.learning_rate,
        "lr_scheduler_type": schedule,
        "warmup_steps": settings.warmup_share,
        "weight_decay": settings.weight_decay,
        "max_grad_norm": settings.max_grad_norm,
        "activation_checkpointing": settings.gradient_checkpointing,
        "activation_checkpointing_kwargs": {"use_reentrant": False},
        "use_cpu": use_cpu,
        "bf16": choose_precision(settings.precision) == "bf16",
        "full_determinism": not use_cpu,
        "dataloader_pin_memory": not use_cpu,
        "ddp_find_unused_parameters": False,
        "remove_unused_columns": False,
        "label_names": ["labels"],
        "eval_strategy": "epoch" if validates else "no",
        "save_strategy": "epoch" if validates else "no",
        "save_total_limit": 2,
        "load_best_model_at_end": validates,
        "metric_for_best_model": "score",
        "logging_nan_inf_filter": False,
        "disable_tqdm": True,
    }
    if clashes := [name for name in settings.arguments or () if name in (*ours, *_IMPLIED)]:
        key = _RECIPE_KEYS.get(clashes[0], clashes[0])
        advice = f"Set training.{key}." if key in TrainingSettings.model_fields else "Leave it out."
        raise InputError(
            f"training.arguments.{clashes[0]} clashes with a setting of ours. {advice}"
        )
    try:
        arguments = TrainingArguments(**_USUAL | ours | (settings.arguments or {}))
    except (TypeError, ValueError) as error:
        if not settings.arguments:
            raise
        raise InputError(f"training.arguments: {first_line(error)}") from error
    if arguments.n_gpu > 1:
        # The Trainer would give each GPU a whole batch, and so multiply its size.
        logger.warning(
            "Training on one GPU of %d. To use all, run accelerate launch.", arguments.n_gpu
        )
        arguments._n_gpu = 1
    return arguments


class FoldTrainer(Trainer):
    """A `Trainer` that keeps the best epoch by the official score, and resumes exactly."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        recipe: Recipe,
        task: Task,
        training: Sequence[Example],
        validation: Sequence[Example],
        lessons: Lessons | None = None,
    ) -> None:
        """With `lessons`, those are learnt in place of the labels of `training`."""
        self.settings, self.task = recipe.training, task
        self.lessons = lessons or Lessons([e.text for e in training], label_table(training, task))
        self.scorer = Scorer.from_config(model.config.to_dict())
        self.is_grouped = self.settings.group_by_length and not recipe.adapter
        # A GPU is quicker with the padding than with a call for each text.
        self.is_packed = not self.is_grouped and arguments.use_cpu
        self.class_weights = resolve_weights(self.settings.class_weights, task, training)
        encode = partial(
            windows.encode,
            tokenizer=tokenizer,
            scorer=self.scorer,
            truncate=bool(self.settings.truncate),
        )
        if self.settings.epochs == 1:
            validation = validation[:: 1 + len(validation) // ROWS_TO_CHECK_ONE_EPOCH]
        validating = encode([e.text for e in validation], label_table(validation, task))
        super().__init__(
            model=model,
            args=arguments,
            processing_class=tokenizer,
            data_collator=partial(
                windows.collate,
                pad_token_id=tokenizer.pad_token_id,
                multiple=BF16_PAD_MULTIPLE if arguments.bf16 else 1,
            ),
            train_dataset=encode(self.lessons.texts, self.lessons.targets),
            eval_dataset=validating.select(np.argsort(validating["length"][:], kind="stable")),
            compute_metrics=_validation_metric(task, self.scorer),
            callbacks=[
                Stopwatch(),
                StopIfDiverged(),
                Progress(),
                *([MidEpochCheckpoints(self.settings.checkpoint_steps)] if validation else []),
            ],
        )
        self.remove_callback(PrinterCallback)
        # The stock classifier takes **kwargs, so Trainer would not average accumulated gradients.
        self.model_accepts_loss_kwargs = False

    def train(self, *arguments: Any, **options: Any) -> Any:
        """Train, with the encoder skipping padding where that is faster."""
        multiple = BF16_PACKED_MULTIPLE if self.args.bf16 else 1
        with packed(self.model.roberta, multiple) if self.is_packed else nullcontext():
            return super().train(*arguments, **options)

    def create_optimizer(self, model: Any = None) -> Any:
        """Make the optimiser, with each part of the model at its own rate."""
        if self.optimizer is None:
            spread_rates(super().create_optimizer(model), self.model, self.settings)
        return self.optimizer

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        """Compute the loss on whole texts, over the labels that each one knows."""
        logits = windows.text_logits(model, self.model, inputs, self.scorer)
        temperature = self.lessons.temperature if self.model.training else 1.0
        loss = partial_loss(
            logits, inputs["labels"], self.task.multi_label, self.class_weights, temperature
        )
        return (loss, {"logits": logits}) if return_outputs else loss

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        return EpochSampler(
            self.train_dataset["length"][:],
            self.get_total_train_batch_size(self.args),
            self.is_grouped,
            self.settings.seed,
            current_epoch=lambda: int(self.state.epoch or 0),
        )


def _validation_metric(task: Task, scorer: Scorer) -> Callable[[Any], dict[str, float]]:
    def score(result: Any) -> dict[str, float]:
        scores = np.array([scorer.scores(row[None]) for row in result.predictions])
        if not np.isfinite(scores).all():
            return {"score": 0.0}
        given = FlagRule.choose(task, scorer).decisions(scores)
        if task.multi_label:
            counts = multi_label.outcomes(result.label_ids, given).sum(axis=0)
            return {"score": float(multi_label.macro_f1(counts))}
        return TaskMetric(task).compute(predictions=given, references=result.label_ids.argmax(1))

    return score
