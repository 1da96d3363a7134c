"""From an adapter's folder and its pinned base to a whole model and its tokenizer.

The three classes are what the folder's `config.json` points the Auto classes at.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_utils import load_state_dict
from transformers.utils import cached_file

from .encoders import fold_temperature, load_encoder, model_class_of
from .onnx_model import HUB_OPTIONS, LOADER_OPTIONS, OnnxModel, wants_onnx
from .pipeline_onlstm_capsule import WindowedTextClassificationPipeline  # noqa: F401
from .standalone import ADAPTER_TYPE, TOKENIZER_FILES, copy_code, remote_code_fields
from .tokenization import from_parts, parts_with_rules

# A linear map's two factors are stored under its name, with these endings.
DOWN, UP = ".lora_A", ".lora_B"
_RECORD, _WEIGHTS, _RULES = "adapter.json", "adapter.safetensors", "text-rules.json"
_POINTING_FIELDS = ("model_type", "auto_map", "custom_pipelines")


def merged_model(folder: Path, **hub: Any) -> Any:
    """Load the base, and add the adapter's factors to its weights."""
    model, factors = unmerged_model(folder, **hub)
    record = _record(folder)
    for name in (key.removesuffix(DOWN) for key in factors if key.endswith(DOWN)):
        add_factors(
            model.get_submodule(name).weight, factors, name, record["alpha"] / record["rank"]
        )
    return model


@torch.no_grad()
def add_factors(weight: Tensor, factors: Mapping[str, Tensor], name: str, scale: float) -> None:
    """Add to a linear map's weight the product of its two factors."""
    weight.add_(factors[name + UP] @ factors[name + DOWN], alpha=scale)


def unmerged_model(folder: Path, **hub: Any) -> tuple[Any, dict[str, Tensor]]:
    """Load the base under the adapter's head, and give the factors yet to be added to it."""
    record = _record(folder)
    base = record["base"]
    if base["revision"] is None and weights_digest(Path(base["name"])) != base["weights_digest"]:
        raise ValueError(
            f"it was trained on the model in {base['name']}, which has since moved or changed. "
            "Put it back as it was."
        )
    if _digest(folder / _WEIGHTS) != record["weights_digest"]:
        raise ValueError(f"{folder / _WEIGHTS} is damaged, or is of another run.")
    config = model_class_of(record["config"]["model_type"]).config_class(**record["config"])
    model, unloaded = load_encoder(base["name"], config, revision=base["revision"], **hub)
    weights = {k: v.float() for k, v in load_state_dict(str(folder / _WEIGHTS)).items()}
    factors = {key: weights.pop(key) for key in list(weights) if key.endswith((DOWN, UP))}
    if missing := [key for key in unloaded if key not in weights]:
        raise ValueError(f"{folder} is not a trained classifier: it lacks {missing[0]}.")
    model.load_state_dict(weights, strict=False)
    fold_temperature(model, record.get("temperature", 1.0))
    # Or saving the model would take the base's tokenizer along, without the adapter's rules.
    model.config.name_or_path = ""
    return model, factors


def adapter_tokenizer(folder: Path, options: Mapping[str, Any] | None = None, **hub: Any) -> Any:
    """Load the base's tokenizer with the adapter's text rules, and any `options` of its own."""
    record = _record(folder)
    base, rules = record["base"], json.loads((folder / _RULES).read_bytes())
    original = AutoTokenizer.from_pretrained(
        base["name"], revision=base["revision"], trust_remote_code=False, **hub
    )
    latin_only = bool(record["config"].get("latin_only"))
    content, settings = parts_with_rules(original, rules, record["max_length"], latin_only)
    del original
    return from_parts(content, settings | dict(options or {}))


def weights_digest(checkpoint: Path) -> str:
    """Hash the weights of a base that lies in a folder, which is what pins it."""
    files = sorted([*checkpoint.glob("model*.safetensors"), *checkpoint.glob("pytorch_model*.bin")])
    return hashlib.sha256("".join(map(_digest, files)).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _RECORD).read_bytes())


def _located(
    name: str | Path, options: dict[str, Any], files: Sequence[str] = (_RECORD, _WEIGHTS, _RULES)
) -> tuple[Path, dict[str, Any]]:
    """The adapter's folder, and those of the `options` that apply to its base too."""
    hub = {key: options[key] for key in HUB_OPTIONS if key in options}
    place = {key: options[key] for key in ("revision", "subfolder") if options.get(key)}
    paths = [cached_file(name, file, **hub, **place) for file in files]
    return Path(paths[0]).parent, hub


class AdapterConfig(PreTrainedConfig):
    """The merged model's whole config, under the type that leads to the code that merges it."""

    model_type = ADAPTER_TYPE

    @classmethod
    def get_config_dict(cls, name: str | Path, **options: Any) -> tuple[Any, Any]:
        """Read the config from the adapter's record, which holds the only copy."""
        record = _record(_located(name, options, [_RECORD])[0])
        pointers, left = super().get_config_dict(name, **options)
        return record["config"] | pointers, left


class AdapterModel(PreTrainedModel):
    """Loads an adapter as the classifier that merging it gives."""

    config_class = AdapterConfig

    @classmethod
    def from_pretrained(cls, name: str | Path, *args: Any, **options: Any) -> Any:
        """Merge the adapter, and obey every option as the loader of a checkpoint would."""
        folder, hub = _located(name, options)
        model_class = model_class_of(_record(folder)["config"]["model_type"])
        config = _as_config_of(model_class, options["config"])
        if wants_onnx(options):
            return OnnxModel.load(name, config, options)
        weights = merged_model(folder, **hub).state_dict()
        options = {key: value for key, value in options.items() if key not in LOADER_OPTIONS}
        loaded = model_class.from_pretrained(
            None, *args, config=config, state_dict=weights, **options
        )
        model = loaded[0] if options.get("output_loading_info") else loaded
        model.config.name_or_path = ""
        model.save_pretrained = partial(_save_with_tokenizer, model, folder.absolute())
        return loaded


def _as_config_of(model_class: Any, adapter_config: Any) -> Any:
    fields = {k: v for k, v in adapter_config.to_dict().items() if k not in _POINTING_FIELDS}
    config = model_class.config_class(**fields)
    config._attn_implementation = adapter_config._attn_implementation
    config.output_attentions = adapter_config.output_attentions
    return config


def _save_with_tokenizer(
    model: Any, adapter: Path, save_directory: str | Path, *args: Any, **options: Any
) -> None:
    """The text rules are in the tokenizer, and the adapter has no file of it to copy."""
    folder = Path(save_directory)
    model.config.update(remote_code_fields(type(model)))
    if args[0] if args else options.get("is_main_process", True):
        folder.mkdir(parents=True, exist_ok=True)
        copy_code(folder)
        same_words = model.config.vocab_size == _record(adapter)["config"]["vocab_size"]
        if same_words and not any((folder / name).exists() for name in TOKENIZER_FILES):
            adapter_tokenizer(adapter).save_pretrained(folder)
    type(model).save_pretrained(model, save_directory, *args, **options)


class AdapterTokenizer(PreTrainedTokenizerFast):
    """Loads the base's tokenizer, with the adapter's text rules."""

    @classmethod
    def from_pretrained(cls, name: str | Path, *_: Any, **options: Any) -> Any:
        """Load it, with a tokenizer's own options such as `model_max_length`."""
        folder, hub = _located(name, options)
        tokenizer_options = {
            key: value for key, value in options.items() if key not in LOADER_OPTIONS
        }
        return adapter_tokenizer(folder, tokenizer_options, **hub)
