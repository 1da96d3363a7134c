"""Configs of the classifiers. The defaults are those of Ou and Li (EVALITA 2020), section 3.5."""

import inspect
from collections.abc import Sequence
from typing import Any

from transformers import XLMRobertaConfig

# From a local folder, transformers 4 copies only the files that are imported here by name.
from .labels import neutral_by_name  # noqa: F401
from .scores import WINDOW_RULES, Scorer


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


class XLMRobertaHeadConfig(XLMRobertaConfig):
    """What the classifiers' configs share.

    Each subclass needs its own `__init__`: transformers 5 generates one for a class without,
    and that one skips its parents'.

    Args:
        classifier_dropout: The dropout before the last layer.
        window_rule: How the windows of a long text are joined; see `Scorer`.
        neutral_label_id: The class that means that nothing was found. By default its name
            tells, and among labels without names it is the first.
        calibration_temperature: What the logits are divided by before they become scores.
        label_thresholds: From which score each label of a multi-label model is given, if not 0.5.
        window_overlap: The share of a window that the next one repeats, at least.
        sentence_window: To score a long text in runs of whole sentences, of about so many tokens.
        cut_long_sentences: Whether a much longer sentence is also cut, into overlapping runs.
    """

    def __init__(
        self,
        classifier_dropout: float | None = 0.1,
        window_rule: str = Scorer.window_rule,
        neutral_label_id: int | None = None,
        calibration_temperature: float = Scorer.calibration_temperature,
        label_thresholds: dict[str, float] | None = None,
        window_overlap: float = Scorer.window_overlap,
        sentence_window: int | None = None,
        cut_long_sentences: bool = False,
        **kwargs: Any,
    ) -> None:
        self.label_thresholds = label_thresholds
        self.window_rule = window_rule
        self.window_overlap = window_overlap
        self.sentence_window = sentence_window
        self.cut_long_sentences = cut_long_sentences
        self.neutral_label_id = neutral_label_id
        self.calibration_temperature = calibration_temperature
        super().__init__(classifier_dropout=classifier_dropout, **kwargs)
        self.check()

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Build a config from stored fields and a caller's overrides, and check it."""
        # transformers applies overrides after construction, where they would escape the checks.
        own_fields = {
            *inspect.signature(cls.__init__).parameters,
            *inspect.signature(XLMRobertaHeadConfig.__init__).parameters,
        }
        overrides = {name: kwargs.pop(name) for name in list(kwargs) if name in own_fields}
        return super().from_dict({**config_dict, **overrides}, **kwargs)

    def check(self) -> None:
        """Raise `ValueError`, quoting the value, if no model can be built from this config."""
        dropout = self.classifier_dropout
        if dropout is not None and not (isinstance(dropout, int | float) and 0 <= dropout < 1):
            raise ValueError(f"classifier_dropout must be in [0, 1), got {dropout!r}")
        if self.window_rule not in WINDOW_RULES:
            raise ValueError(f"window_rule must be one of {WINDOW_RULES}, got {self.window_rule!r}")
        if not (isinstance(self.window_overlap, int | float) and 0 <= self.window_overlap < 1):
            raise ValueError(f"window_overlap must be in [0, 1), got {self.window_overlap!r}")
        if not ((most := self.sentence_window) is None or (isinstance(most, int) and most > 0)):
            raise ValueError(f"sentence_window must be a positive integer, got {most!r}")
        if self.neutral_label_id not in (None, *range(self.num_labels)):
            raise ValueError(
                f"neutral_label_id must be 0 to {self.num_labels - 1}, "
                f"got {self.neutral_label_id!r}"
            )
        temperature = self.calibration_temperature
        if not (isinstance(temperature, int | float) and temperature > 0):
            raise ValueError(f"calibration_temperature must be positive, got {temperature!r}")
        thresholds = self.label_thresholds or {}
        if not all(isinstance(t, int | float) and 0 <= t <= 1 for t in thresholds.values()):
            raise ValueError(f"label_thresholds must be in [0, 1], got {thresholds!r}")

    def _check_counts(self, *names: str) -> None:
        for name in names:
            if not _is_count(value := getattr(self, name)):
                raise ValueError(f"{name} must be a positive integer, got {value!r}")

    def _check_onlstm_head(self) -> None:
        self._check_counts("num_feature_layers", "onlstm_hidden_size", "onlstm_levels")
        if self.num_feature_layers > self.num_hidden_layers:
            raise ValueError(
                f"num_feature_layers cannot exceed the backbone's {self.num_hidden_layers} "
                f"layers, got {self.num_feature_layers!r}"
            )
        if self.onlstm_hidden_size % self.onlstm_levels:
            raise ValueError(
                f"onlstm_hidden_size must be a multiple of onlstm_levels, "
                f"got {self.onlstm_hidden_size!r} and {self.onlstm_levels!r}"
            )
        if not isinstance(self.use_pooler_output, bool):
            raise ValueError(
                f"use_pooler_output must be true or false, got {self.use_pooler_output!r}"
            )


class XLMRobertaCnnOnLstmConfig(XLMRobertaHeadConfig):
    """The hate speech model: convolutions, k-max pooling and an ON-LSTM.

    Args:
        num_feature_layers: How many of the backbone's last layers feed the head.
        use_pooler_output: Whether the pooler output joins the head's features.
        conv_kernel_sizes: The tokens that each convolution spans.
        conv_channels: The filters of each convolution.
        k_max: The values kept per filter. The paper gives none.
        onlstm_hidden_size: The ON-LSTM's units.
        onlstm_levels: The groups of units that share a master gate value.
    """

    model_type = "xlm-roberta-cnn-onlstm"

    def __init__(
        self,
        num_feature_layers: int = 4,
        use_pooler_output: bool = True,
        conv_kernel_sizes: Sequence[int] = (3, 4, 5),
        conv_channels: int = 256,
        k_max: int = 4,
        onlstm_hidden_size: int = 128,
        onlstm_levels: int = 16,
        **kwargs: Any,
    ) -> None:
        self.num_feature_layers = num_feature_layers
        self.use_pooler_output = use_pooler_output
        # A list, so that the value is the same after a trip through JSON.
        self.conv_kernel_sizes = (
            list(conv_kernel_sizes) if isinstance(conv_kernel_sizes, tuple) else conv_kernel_sizes
        )
        self.conv_channels = conv_channels
        self.k_max = k_max
        self.onlstm_hidden_size = onlstm_hidden_size
        self.onlstm_levels = onlstm_levels
        super().__init__(**kwargs)

    def check(self) -> None:
        """Raise if a field of the convolutions or the ON-LSTM is out of range."""
        super().check()
        self._check_onlstm_head()
        self._check_counts("conv_channels", "k_max")
        sizes = self.conv_kernel_sizes
        if not (isinstance(sizes, list | tuple) and sizes and all(map(_is_count, sizes))):
            raise ValueError(
                f"conv_kernel_sizes must list one or more positive integers, got {sizes!r}"
            )


class XLMRobertaOnLstmCapsuleConfig(XLMRobertaHeadConfig):
    """The misogyny model: an ON-LSTM and capsules.

    Args:
        num_feature_layers: How many of the backbone's last layers feed the head.
        use_pooler_output: Whether the pooler output joins the head's features.
        onlstm_hidden_size: The ON-LSTM's units.
        onlstm_levels: The groups of units that share a master gate value.
        num_capsules: The output capsules.
        capsule_dim: The length of each capsule's vector.
        routing_iterations: The rounds of routing by agreement.
    """

    model_type = "xlm-roberta-onlstm-capsule"

    def __init__(
        self,
        num_feature_layers: int = 4,
        use_pooler_output: bool = True,
        onlstm_hidden_size: int = 128,
        onlstm_levels: int = 16,
        num_capsules: int = 10,
        capsule_dim: int = 16,
        routing_iterations: int = 4,
        **kwargs: Any,
    ) -> None:
        self.num_feature_layers = num_feature_layers
        self.use_pooler_output = use_pooler_output
        self.onlstm_hidden_size = onlstm_hidden_size
        self.onlstm_levels = onlstm_levels
        self.num_capsules = num_capsules
        self.capsule_dim = capsule_dim
        self.routing_iterations = routing_iterations
        super().__init__(**kwargs)

    def check(self) -> None:
        """Raise if a field of the ON-LSTM or the capsules is out of range."""
        super().check()
        self._check_onlstm_head()
        self._check_counts("num_capsules", "capsule_dim", "routing_iterations")


class XLMRobertaPoolerConfig(XLMRobertaHeadConfig):
    """The baseline of the paper's table 2: a linear layer on the pooler output."""

    model_type = "xlm-roberta-pooler"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
