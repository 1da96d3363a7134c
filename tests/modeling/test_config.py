import re

import pytest

from modeling_onlstm_capsule import XLMRobertaCnnOnLstmConfig as CnnConfig
from modeling_onlstm_capsule import XLMRobertaOnLstmCapsuleConfig as CapsuleConfig
from tests.support import CnnModel


def test_defaults_are_the_papers():
    cnn, capsule = CnnConfig(), CapsuleConfig()
    for config in (cnn, capsule):
        assert (config.num_feature_layers, config.use_pooler_output) == (4, True)
        assert (config.onlstm_hidden_size, config.onlstm_levels) == (128, 16)
        assert config.classifier_dropout == 0.1
    assert (cnn.conv_kernel_sizes, cnn.conv_channels) == ([3, 4, 5], 256)
    assert (capsule.num_capsules, capsule.capsule_dim, capsule.routing_iterations) == (10, 16, 4)


@pytest.mark.parametrize(
    ("config_class", "field", "value"),
    [
        (CnnConfig, "num_feature_layers", 0),
        (CnnConfig, "num_feature_layers", 13),
        (CnnConfig, "conv_kernel_sizes", []),
        (CnnConfig, "conv_kernel_sizes", [3, 0]),
        (CnnConfig, "conv_kernel_sizes", 3),
        (CnnConfig, "conv_channels", -1),
        (CnnConfig, "k_max", 2.5),
        (CnnConfig, "k_max", True),
        (CnnConfig, "classifier_dropout", 1.5),
        (CapsuleConfig, "onlstm_hidden_size", 100),
        (CnnConfig, "window_rule", "median"),
        (CnnConfig, "window_overlap", 1),
        (CnnConfig, "neutral_label_id", 2),
        (CnnConfig, "calibration_temperature", 0),
        (CapsuleConfig, "onlstm_levels", 0),
        (CapsuleConfig, "num_capsules", "10"),
        (CapsuleConfig, "capsule_dim", None),
        (CapsuleConfig, "routing_iterations", 0),
        (CapsuleConfig, "use_pooler_output", "no"),
    ],
)
def test_an_impossible_value_is_refused_and_quoted(config_class, field, value):
    with pytest.raises(ValueError, match=f"{field}.*{re.escape(repr(value))}"):
        config_class(**{field: value})


def test_overrides_at_load_time_are_checked(backbone):
    with pytest.raises(ValueError, match=r"k_max.*-2"):
        CnnConfig.from_pretrained(backbone, k_max=-2)


def test_an_override_can_fit_the_head_to_a_shallow_backbone():
    config = CnnConfig.from_dict({"num_hidden_layers": 2}, num_feature_layers=2)
    assert config.num_feature_layers == 2


def test_a_config_changed_after_construction_is_checked_by_the_model():
    config = CnnConfig()
    config.onlstm_levels = 7
    with pytest.raises(ValueError, match="128 and 7"):
        CnnModel(config)


def test_a_config_survives_json(tmp_path):
    config = CnnConfig(conv_kernel_sizes=(2, 6), k_max=3, use_pooler_output=False)
    config.save_pretrained(tmp_path)
    assert CnnConfig.from_pretrained(tmp_path).to_diff_dict() == config.to_diff_dict()
