"""From an adapter's folder and its pinned base to a whole model and its tokenizer.

The three classes are what the folder's `config.json` points the Auto classes at.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_utils import load_state_dict
from transformers.utils import cached_file

from .encoders import fold_temperature, load_encoder, model_class_of
from .pipeline_onlstm_capsule import WindowedTextClassificationPipeline  # noqa: F401
from .standalone import ADAPTER_TYPE
from .tokenization import with_rules

# A linear map's two factors are stored under its name, with these endings.
DOWN, UP = ".lora_A", ".lora_B"
_RECORD, _WEIGHTS, _RULES = "adapter.json", "adapter.safetensors", "text-rules.json"
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")


def merged_model(folder: Path, **hub: Any) -> Any:
    model, factors = unmerged_model(folder, **hub)
    record = _record(folder)
    with torch.no_grad():
        for name in (key.removesuffix(DOWN) for key in factors if key.endswith(DOWN)):
            update = factors[name + UP] @ factors[name + DOWN]
            model.get_submodule(name).weight.add_(update, alpha=record["alpha"] / record["rank"])
    return model


def unmerged_model(folder: Path, **hub: Any) -> tuple[Any, dict[str, Tensor]]:
    """The base under the adapter's head, and the factors that are yet to be added to it."""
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


def adapter_tokenizer(folder: Path, **hub: Any) -> Any:
    record = _record(folder)
    base, rules = record["base"], json.loads((folder / _RULES).read_bytes())
    original = AutoTokenizer.from_pretrained(
        base["name"], revision=base["revision"], trust_remote_code=False, **hub
    )
    latin_only = bool(record["config"].get("latin_only"))
    return with_rules(original, rules, record["max_length"], latin_only)


def weights_digest(checkpoint: Path) -> str:
    """What pins a base that lies in a folder."""
    files = sorted([*checkpoint.glob("model*.safetensors"), *checkpoint.glob("pytorch_model*.bin")])
    return hashlib.sha256("".join(map(_digest, files)).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _RECORD).read_bytes())


def _located(name: str | Path, options: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The adapter's folder, and those of the `options` that apply to its base too."""
    hub = {key: options[key] for key in _HUB_OPTIONS if key in options}
    own = {key: options[key] for key in ("revision", "subfolder") if options.get(key)}
    paths = [cached_file(name, file, **hub, **own) for file in (_RECORD, _WEIGHTS, _RULES)]
    return Path(paths[0]).parent, hub


class AdapterConfig(PreTrainedConfig):
    """It holds only the labels. The loaded model has the whole config."""

    model_type = ADAPTER_TYPE


class AdapterModel(PreTrainedModel):
    config_class = AdapterConfig

    @classmethod
    def from_pretrained(cls, name: str | Path, *_: Any, **options: Any) -> Any:
        """The merged model, in fp32 on the CPU unless `dtype` or `device_map` says otherwise."""
        folder, hub = _located(name, options)
        model = merged_model(folder, **hub)
        if options["config"].id2label != model.config.id2label:
            raise ValueError(
                "An adapter loads with its own labels. To change them, merge it first."
            )
        dtype = options.get("dtype") or options["config"].dtype
        if dtype not in (None, "auto"):
            model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
        if (device := options.get("device_map")) == "auto":
            device = torch.accelerator.current_accelerator(check_available=True)
        return model if device is None else model.to(device)


class AdapterTokenizer(PreTrainedTokenizerFast):
    @classmethod
    def from_pretrained(cls, name: str | Path, *_: Any, **options: Any) -> Any:
        folder, hub = _located(name, options)
        return adapter_tokenizer(folder, **hub)
