"""What every kind of model can be asked. Nothing that holds one needs to know its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onlstm_capsule.models.records import Base, Blend


@dataclass(frozen=True)
class Weights:
    """A PyTorch model and its tokenizer."""

    network: Any
    tokenizer: Any


@dataclass(frozen=True)
class Start:
    """What training goes on from: a model, and low-rank factors that are not yet added to it."""

    network: Any
    factors: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Model(ABC):
    """A stored model of any kind.

    `name` is what the user wrote. `folder` is None for a model on the Hub.
    """

    name: str
    folder: Path | None

    def __str__(self) -> str:
        return self.name

    @property
    def short_name(self) -> str:
        """For reports and answers, which must not show where a folder lies."""
        return self.folder.resolve().name if self.folder else self.name

    @property
    def is_public(self) -> bool:
        """Whether its name means the same on another machine."""
        return False

    @property
    def members(self) -> tuple["Model", ...]:
        """The single models behind it, which is itself unless it is an ensemble."""
        return (self,)

    @property
    def blend(self) -> Blend | None:
        """How an ensemble joins its members. A single model has none."""
        return None

    def with_members(self, members: Sequence["Model"]) -> "Model":
        """Give the same model, made of these in place of its `members`."""
        return members[0]

    def graph(self, device: str | None = None, fp32: bool = False) -> Path | None:
        """Give the folder of the ONNX graph that scores for it, or None if it has none."""
        return None

    @abstractmethod
    def in_pytorch(self, advice: str) -> "TorchModel":
        """Give this model if it has PyTorch weights, or raise an error ending in `advice`."""

    def write_published(self, folder: Path) -> bool:
        """Copy what was trained into a card's folder if it is small enough, and tell whether."""
        return False

    def prefers_gpu(self, fp32: bool = False) -> bool:
        """Tell whether it should run on a GPU where there is one."""
        return False


class TorchModel(Model):
    """One that can be trained further, adapted, merged, exported and published."""

    def in_pytorch(self, advice: str) -> "TorchModel":
        """Give this model itself."""
        return self

    def adapter_settings(self) -> dict[str, float] | None:
        """Give the rank and alpha of the factors that it can train further, if any."""
        return None

    def files(self) -> Path:
        """Give its folder, which for a model on the Hub is downloaded."""
        assert self.folder is not None
        return self.folder

    @abstractmethod
    def cached_export(self) -> Path:
        """Give the folder of its int8 export in the cache, which is made on first use."""

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """Read its config, without loading its weights."""

    @abstractmethod
    def tokenizer(self) -> Any:
        """Load its tokenizer, with its text rules."""

    @abstractmethod
    def weights(self) -> Weights:
        """Load it on the CPU, in fp32. No code that comes with the model is run."""

    def network_on_demand(self) -> Any:
        """Load it in as little memory as it allows, only to be read or to score a few texts."""
        return self.weights().network

    @abstractmethod
    def start(self, config: Any, rank_and_alpha: tuple[int, float] | None) -> Start:
        """Load it for training as a whole or, with `rank_and_alpha`, through adapters.

        A trained classifier comes as it is, and a bare encoder under a new head of `config`.
        """

    @abstractmethod
    def base(self) -> Base:
        """Name the weights that an adapter which starts from this model is added to."""

    @abstractmethod
    def write_checkpoint(self, weights: Weights, folder: Path) -> None:
        """Write exactly the files that load where this package is not installed."""

    @abstractmethod
    def write_adapted(
        self, network: Any, fields: Mapping[str, Any], licence: str | None, folder: Path
    ) -> None:
        """Write a model of the same kind, with the last layer of `network` and these `fields`."""

    def lend_graph(self, child: Path, source_digest: Callable[[], str]) -> None:
        """Let a model that `write_adapted` wrote reuse this one's cached graph, if it has one."""
