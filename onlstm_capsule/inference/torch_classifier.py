"""A classifier whose PyTorch model is at hand, for the commands that train, save or export it."""

from typing import Any, Self

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.inference.torch_backend import TorchBackend, load_weights
from onlstm_capsule.models.model import TorchModel, Weights


class TorchClassifier(Classifier):
    """Scores with `model` and `tokenizer`, which it keeps as attributes."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(TorchBackend(Weights(model, tokenizer)))
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def of(cls, source: TorchModel, device: str | None = None, on_demand: bool = False) -> Self:
        """Load a model's weights, on a GPU if there is one and `device` names nothing else."""
        weights = load_weights(source, device, on_demand)
        return cls(weights.network, weights.tokenizer)

    @property
    def weights(self) -> Weights:
        """The model and tokenizer to save, with the neutral label that is in force."""
        self.model.config.neutral_label_id = self.scorer.neutral_label_id
        return Weights(self.model, self.tokenizer)
