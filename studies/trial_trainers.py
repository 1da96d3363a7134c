"""Trainers for the trials: averaged weights, spread attention, and a second task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import TrainerCallback

from onlstm_capsule.training.examples import Example
from onlstm_capsule.training.trainer import FoldTrainer

# The label that torch's cross-entropy ignores.
UNLABELLED = -100
SIDE_COLUMN = "side_label"
ENTROPY_WEIGHT = 0.01


class LastEpochMean(TrainerCallback):
    """The mean of each trained weight over the steps of the last epoch."""

    def __init__(self) -> None:
        self.steps = 0
        self.means: dict[str, Tensor] = {}

    def on_step_end(self, args: Any, state: Any, control: Any, model: Any, **kwargs: Any) -> None:
        if state.epoch <= args.num_train_epochs - 1:
            return
        self.steps += 1
        for name, weight in model.named_parameters():
            if weight.requires_grad:
                if name not in self.means:
                    self.means[name] = weight.detach().clone()
                self.means[name].lerp_(weight.detach(), 1 / self.steps)


class AveragingTrainer(FoldTrainer):
    """Ends with the last epoch's mean weights, in place of the best epoch's."""

    def train(self, *args: Any, **kwargs: Any) -> Any:
        self.add_callback(mean := LastEpochMean())
        result = super().train(*args, **kwargs)
        self.model.load_state_dict(mean.means, strict=False)
        return result


def attention_entropy(attention: Tensor, mask: Tensor) -> Tensor:
    """The entropy of a layer's attention, with its heads pooled: a mean over tokens, then texts."""
    # Dropout leaves rows that no longer sum to one.
    shares = functional.normalize(attention.mean(dim=1), p=1, dim=-1)
    entropy = -(shares * shares.clamp_min(1e-12).log()).sum(dim=-1)
    return ((entropy * mask).sum(dim=1) / mask.sum(dim=1)).mean()


class SpreadAttentionTrainer(FoldTrainer):
    """Rewards attention that is spread over the text, so that no single word decides a label."""

    def train(self, *args: Any, **kwargs: Any) -> Any:
        # The fused kernels return no attention weights.
        self.model.roberta.set_attn_implementation("eager")
        return super().train(*args, **kwargs)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        if not model.training:
            return super().compute_loss(model, inputs, return_outputs, **kwargs)
        inputs["output_attentions"] = True
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        layers = [attention_entropy(one, inputs["attention_mask"]) for one in outputs.attentions]
        return loss - ENTROPY_WEIGHT * torch.stack(layers).sum()


@dataclass(frozen=True)
class SideTask:
    """`labels` are by id. `rows` join the training rows, with a side label alone."""

    classes: int
    labels: Mapping[str, int]
    rows: Sequence[Example] = ()


class SideTaskTrainer(FoldTrainer):
    """Adds the loss of a second last layer, at the same weight, and drops that layer at the end."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: Any,
        settings: Any,
        task: Any,
        training: Sequence[Example],
        *others: Any,
        side: SideTask,
    ) -> None:
        rows = [*training, *side.rows]
        model.side_classifier = nn.Linear(model.classifier.in_features, side.classes)
        nn.init.normal_(model.side_classifier.weight, std=model.config.initializer_range)
        nn.init.zeros_(model.side_classifier.bias)
        super().__init__(model, tokenizer, arguments, settings, task, rows, *others)
        labels = [side.labels.get(row.id, UNLABELLED) for row in rows]
        self.train_dataset: Any = self.train_dataset.add_column(SIDE_COLUMN, labels)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        result = super().train(*args, **kwargs)
        del self.model.side_classifier
        return result

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        if SIDE_COLUMN not in inputs:
            return super().compute_loss(model, inputs, return_outputs, **kwargs)
        labels, side_labels = inputs.pop("labels"), inputs.pop(SIDE_COLUMN)
        features: list[Tensor] = []
        with model.classifier.register_forward_pre_hook(lambda _, given: features.extend(given)):
            logits = model(**inputs).logits
        pairs = (logits, labels), (model.side_classifier(features[0]), side_labels)
        # A mean over the labelled rows alone would be undefined for a batch that has none.
        losses = [functional.cross_entropy(*pair, reduction="none") for pair in pairs]
        return torch.add(*losses).mean()

    def _set_signature_columns_if_needed(self) -> None:
        super()._set_signature_columns_if_needed()
        if SIDE_COLUMN not in self._signature_columns:
            self._signature_columns.append(SIDE_COLUMN)
