"""An adapter's network that holds none of its large weights, for exporting on a small machine.

Each is mapped from the base's file and merged when it is read, and is freed right after.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from transformers.utils import cached_file

from modeling_onlstm_capsule.adapters import DOWN, add_factors, merged_model, unmerged_model
from onlstm_capsule.models.records import AdapterRecord

_ROWS_AT_ONCE = 8192


class _ReadOnDemand:
    read_weight: Callable[[], Tensor]

    @property
    def weight(self) -> Tensor:
        return self.read_weight()


class _Linear(_ReadOnDemand, nn.Linear):  # type: ignore[override]
    pass


class _Embedding(_ReadOnDemand, nn.Embedding):  # type: ignore[override]
    def forward(self, ids: Tensor) -> Tensor:
        # A few at a time, since the system maps far more of the file than each row needs.
        distinct, places = ids.unique(return_inverse=True)
        return torch.cat([self.weight[part] for part in distinct.split(32)])[places]


def network_on_demand(folder: Path, record: AdapterRecord) -> Any:
    """Load an adapter so that it computes what its merged model does, without holding it."""
    base = record.base
    file = cached_file(
        base.name,
        "model.safetensors",
        revision=base.revision,
        _raise_exceptions_for_missing_entries=False,
    )
    if file is None:
        return merged_model(folder)
    network, factors = unmerged_model(folder)
    with safe_open(file, "pt") as stored:
        keys = {key.removeprefix("roberta."): key for key in stored.keys()}  # noqa: SIM118
    encoder, scale = network.roberta, record.alpha / record.rank
    for name, module in encoder.named_modules():
        is_map = isinstance(module, nn.Linear) and name.startswith("encoder.")
        if is_map or module is encoder.embeddings.word_embeddings:
            module.read_weight = partial(
                _read, file, keys[f"{name}.weight"], factors, f"roberta.{name}", scale
            )
            # An empty one keeps its name among the parameters.
            module.weight = nn.Parameter(torch.empty(0))
            module.__class__ = _Linear if is_map else _Embedding
    return network


def _read(file: str, key: str, factors: Mapping[str, Tensor], name: str, scale: float) -> Tensor:
    with safe_open(file, "pt") as stored:
        weight = stored.get_tensor(key).float()
    if name + DOWN in factors:
        add_factors(weight := weight.clone(), factors, name, scale)
    return weight


def in_parts(module: nn.Module, name: str) -> Iterator[Tensor]:
    """Yield a weight's rows in runs, so that one read on demand is never whole in memory."""
    read = partial(attrgetter(name), module)
    for start in range(0, len(torch.atleast_1d(read())), _ROWS_AT_ONCE):
        yield torch.atleast_1d(read())[start : start + _ROWS_AT_ONCE].detach()
