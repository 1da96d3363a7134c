"""Setting up transformers' `Trainer` for one fold of a recipe."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import DataCollatorWithPadding, PrinterCallback, Trainer, TrainingArguments

from onlstm_capsule.configuration.schema import TrainingSettings
from onlstm_capsule.scoring import multi_label
from onlstm_capsule.scoring.metrics import TaskMetric
from onlstm_capsule.tasks import Task
from onlstm_capsule.training.batching import EpochSampler
from onlstm_capsule.training.callbacks import MidEpochCheckpoints, Progress, Stopwatch
from onlstm_capsule.training.class_weights import resolve_weights, weighted_loss
from onlstm_capsule.training.distillation import Lessons, distillation_loss
from onlstm_capsule.training.examples import Example
from onlstm_capsule.training.hardware import choose_precision
from onlstm_capsule.training.learning_rates import spread_rates
from onlstm_capsule.training.templates import Template, merge_misogyny

# A CPU builds and caches bf16 kernels for each shape. In fp32, padding only adds work.
BF16_PAD_MULTIPLE = 8
TEACHER_COLUMN = "teacher_logits"
TEMPLATE_COLUMN = "is_template"


def build_arguments(settings: TrainingSettings, checkpoints: Path) -> TrainingArguments:
    """Under `accelerate launch`, this also joins the process to the others."""
    use_cpu = not torch.cuda.is_available() or os.getenv("ACCELERATE_USE_CPU", "").lower() == "true"
    schedule = "constant_with_warmup" if settings.schedule == "constant" else settings.schedule
    return TrainingArguments(
        output_dir=str(checkpoints),
        seed=settings.seed,
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=settings.batch_size,
        gradient_accumulation_steps=settings.gradient_accumulation_steps,
        optim="adamw_torch_fused",
        learning_rate=settings.learning_rate,
        lr_scheduler_type=schedule,
        warmup_steps=settings.warmup_share,
        weight_decay=settings.weight_decay,
        max_grad_norm=settings.max_grad_norm,
        activation_checkpointing=settings.gradient_checkpointing,
        activation_checkpointing_kwargs={"use_reentrant": False},
        use_cpu=use_cpu,
        bf16=choose_precision(settings.precision) == "bf16",
        full_determinism=not use_cpu,
        dataloader_pin_memory=not use_cpu,
        ddp_find_unused_parameters=False,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="score",
        logging_steps=10,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )


class FoldTrainer(Trainer):
    """A `Trainer` that keeps the best epoch by the official score, and resumes exactly."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        settings: TrainingSettings,
        task: Task,
        training: Sequence[Example],
        validation: Sequence[Example],
        lessons: Lessons | None = None,
    ) -> None:
        """With `lessons`, those are learnt in place of the labels of `training`."""
        learning = _encode(lessons.examples if lessons else training, tokenizer)
        if lessons:
            learning = learning.add_column(TEACHER_COLUMN, lessons.logits.tolist())
        elif any(is_template := [isinstance(example, Template) for example in training]):
            learning = learning.add_column(TEMPLATE_COLUMN, is_template)
        validating = _encode(validation, tokenizer)
        multiple = BF16_PAD_MULTIPLE if arguments.bf16 else None
        super().__init__(
            model=model,
            args=arguments,
            processing_class=tokenizer,
            data_collator=DataCollatorWithPadding(tokenizer, pad_to_multiple_of=multiple),
            train_dataset=learning,
            eval_dataset=validating.select(np.argsort(validating["length"][:], kind="stable")),
            compute_metrics=_validation_metric(task),
            callbacks=[Stopwatch(), Progress(), MidEpochCheckpoints(settings.checkpoint_steps)],
        )
        self.settings, self.task, self.lessons = settings, task, lessons
        fully_labelled = [example for example in training if not isinstance(example, Template)]
        self.class_weights = resolve_weights(settings.class_weights, task, fully_labelled)
        self.remove_callback(PrinterCallback)
        # The stock classifier takes **kwargs, so Trainer would not average accumulated gradients.
        self.model_accepts_loss_kwargs = False

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            spread_rates(super().create_optimizer(model), self.model, self.settings)
        return self.optimizer

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        labels, teacher = inputs["labels"], inputs.pop(TEACHER_COLUMN, None)
        is_template = inputs.pop(TEMPLATE_COLUMN, None)
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        if self.lessons and teacher is not None:
            temperature = self.lessons.temperature
            loss = distillation_loss(outputs.logits, teacher, temperature, self.task.multi_label)
        elif is_template is not None:
            weights = self.class_weights or [1.0] * len(self.task.labels)
            loss = weighted_loss(merge_misogyny(outputs.logits, is_template), labels, weights)
        elif self.class_weights is not None:
            loss = weighted_loss(outputs.logits, labels, self.class_weights)
        return (loss, outputs) if return_outputs else loss

    def _set_signature_columns_if_needed(self) -> None:
        # The Trainer drops each column that the model's forward does not name.
        super()._set_signature_columns_if_needed()
        for column in (TEACHER_COLUMN, TEMPLATE_COLUMN):
            if column not in self._signature_columns:
                self._signature_columns.append(column)

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        return EpochSampler(
            self.train_dataset["length"][:],
            self.get_total_train_batch_size(self.args),
            self.settings.group_by_length,
            self.settings.seed,
            current_epoch=lambda: int(self.state.epoch or 0),
        )


def _validation_metric(task: Task) -> Callable[[Any], dict[str, float]]:
    def official(result: Any) -> dict[str, float]:
        predictions = result.predictions.argmax(axis=1)
        return TaskMetric(task).compute(predictions=predictions, references=result.label_ids)

    def mean_f1(result: Any) -> dict[str, float]:
        counts = multi_label.outcomes(result.label_ids, result.predictions >= 0).sum(axis=0)
        return {"score": float(multi_label.macro_f1(counts))}

    return mean_f1 if task.multi_label else official


def _encode(examples: Sequence[Example], tokenizer: Any) -> Dataset:
    encoded = tokenizer([example.text for example in examples], truncation=True)
    labels = np.array([example.label for example in examples])
    return Dataset.from_dict(
        {
            **encoded,
            "labels": (labels.astype(float) if labels.ndim == 2 else labels).tolist(),
            "length": [len(ids) for ids in encoded["input_ids"]],
        }
    )
