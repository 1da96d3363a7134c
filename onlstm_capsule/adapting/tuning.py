"""Training an adapter further on a site's rows, which pays once there are thousands."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from transformers import set_seed

from modeling_onlstm_capsule.tokenization import split_rules
from onlstm_capsule.adapting.regression import chance_of_label
from onlstm_capsule.configuration.schema import CUSTOM, Recipe
from onlstm_capsule.corpora.credits import model_licence, with_own_table
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models.adapter import save_adapter
from onlstm_capsule.models.model import TorchModel
from onlstm_capsule.training.adapters import adapter_record, round_frozen_maps, trained_tensors
from onlstm_capsule.training.distillation import Lessons
from onlstm_capsule.training.models import build_config, build_model
from onlstm_capsule.training.tokenizer import build_tokenizer
from onlstm_capsule.training.trainer import FoldTrainer, build_arguments

_EPOCHS, _RATE, _LAYERS = 2, 2e-4, 8


def lessons_of(
    texts: Sequence[str], labels: Sequence[str], earlier: NDArray, decisions: LabelMatrix
) -> Lessons:
    """Make the targets that the adapter is trained on.

    The decided rows come first in `texts`. What they leave unknown keeps its `earlier` score.
    """
    targets = np.zeros((len(texts), len(labels)))
    targets[:, : (known := earlier.shape[1])] = earlier
    for label, truth in zip(decisions.labels, decisions.table.T, strict=True):
        column = targets[: len(truth), index := labels.index(label)]
        if index < known:
            is_unsure = decisions.is_rejection & (truth == 1)
            truth = np.where(is_unsure, chance_of_label(logit(column)), truth)
        column[:] = np.where(np.isnan(truth), column if index < known else np.nan, truth)
    return Lessons(list(texts), targets)


def tune(
    source: TorchModel, start: Classifier, labels: Sequence[str], lessons: Lessons, folder: Path
) -> None:
    """Write the trained adapter in `folder`."""
    adapter, depth = source.adapter_settings(), start.config["num_hidden_layers"]
    recipe = Recipe.model_validate(
        {
            "name": "adapt",
            "model": {"architecture": "auto", "max_length": start.window_length},
            "data": {"corpus": CUSTOM},
            "adapter": adapter,
            "training": {
                "epochs": _EPOCHS,
                "learning_rate": _RATE,
                "frozen_layers": max(depth - _LAYERS, 0),
            },
        }
    )
    set_seed(recipe.training.seed)
    config = build_config(recipe, source, task := task_for(labels, multi_label=True))
    credits, fields = with_own_table(start.config)
    config.update(fields)
    model, tokenizer = (
        build_model(recipe, source, config),
        build_tokenizer(source, start.window_length),
    )
    with tempfile.TemporaryDirectory() as temporary:
        arguments = build_arguments(recipe.training, Path(temporary), validates=False)
        if arguments.bf16:
            round_frozen_maps(model)
        FoldTrainer(model, tokenizer, arguments, recipe, task, [], [], lessons).train()
    record = adapter_record(model, recipe, source.base(), model_licence(credits))
    save_adapter(folder, record, trained_tensors(model), split_rules(tokenizer)[0])
