"""What a saved folder needs to load where this package is not installed."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

CODE_FILES = (
    "batches.py",
    "capsules.py",
    "configuration_onlstm_capsule.py",
    "convolution.py",
    "heads.py",
    "labels.py",
    "modeling_onlstm_capsule.py",
    "onlstm.py",
    "onnx_model.py",
    "pipeline_onlstm_capsule.py",
    "scores.py",
    "standalone.py",
)
# What an adapter's folder needs besides: the code that merges it, and the pointers to that.
ADAPTER_CODE_FILES = ("adapters.py", "encoders.py", "tokenization.py")
ADAPTER_POINTERS = ("config.json", "tokenizer_config.json")
ADAPTER_TYPE = "onlstm-capsule-adapter"
# The only class that keeps a custom normaliser on transformers 4 and 5 alike.
TOKENIZER_CLASS = "PreTrainedTokenizerFast"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


def remote_code_fields(model_class: Any) -> dict[str, Any]:
    """Give the config's entries that point the Auto classes and `pipeline()` at our code."""

    def reference(code_class: type) -> str:
        return f"{code_class.__module__.rpartition('.')[2]}.{code_class.__name__}"

    fields: dict[str, Any] = {
        # Without this, pipeline() on transformers 4 loads no tokenizer for a custom model.
        "tokenizer_class": TOKENIZER_CLASS,
        "custom_pipelines": {
            "text-classification": {
                "impl": "pipeline_onlstm_capsule.WindowedTextClassificationPipeline",
                "pt": ["AutoModelForSequenceClassification"],
            }
        },
    }
    # transformers' own classifier needs no entry, and a user's subclass is not in our files.
    if reference(model_class).startswith("modeling_onlstm_capsule."):
        fields["auto_map"] = {
            "AutoConfig": reference(model_class.config_class),
            "AutoModel": reference(model_class),
            "AutoModelForSequenceClassification": reference(model_class),
        }
    return fields


def copy_code(folder: Path, names: Iterable[str] = CODE_FILES) -> None:
    """Copy the model's code into a folder, so that it loads without this package."""
    for name in names:
        shutil.copyfile(Path(__file__).with_name(name), folder / name)


def adapter_pointers(id2label: Mapping[Any, str]) -> dict[str, dict[str, Any]]:
    """Give the content of each file that sends the Auto classes to an adapter's loader."""
    model, pipeline = "adapters.AdapterModel", "adapters.WindowedTextClassificationPipeline"
    config = {
        "model_type": ADAPTER_TYPE,
        "id2label": dict(id2label),
        "auto_map": {
            "AutoConfig": "adapters.AdapterConfig",
            "AutoModel": model,
            "AutoModelForSequenceClassification": model,
        },
        "custom_pipelines": {
            "text-classification": {"impl": pipeline, "pt": ["AutoModelForSequenceClassification"]}
        },
    }
    tokenizer = {"auto_map": {"AutoTokenizer": [None, "adapters.AdapterTokenizer"]}}
    return dict(zip(ADAPTER_POINTERS, (config, tokenizer), strict=True))


def portable_tokenizer_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the settings that transformers 4 and 5 both read, and no local path."""
    endings = ("_token", "_side", "model_max_length", "model_input_names")
    kept = {key: value for key, value in config.items() if key.endswith(endings)}
    return {**kept, "tokenizer_class": TOKENIZER_CLASS}


def carry_tokenizer(config: Any, folder: Path) -> None:
    """Give a folder without a tokenizer that of the checkpoint which the model came from.

    The tokenizer holds the preprocessing, and `model.push_to_hub` would leave it behind.
    """
    if not config.name_or_path or any((folder / name).exists() for name in TOKENIZER_FILES):
        return
    try:
        source_config, *files = (
            Path(cached_file(config.name_or_path, name, local_files_only=True))
            for name in ("config.json", *TOKENIZER_FILES)
        )
    except (OSError, TypeError, ValueError):
        return
    source = json.loads(source_config.read_bytes())
    # A bare backbone's tokenizer has no preprocessing, and a resized vocabulary needs its own.
    if (source["model_type"], source["vocab_size"]) == (type(config).model_type, config.vocab_size):
        for file in files:
            shutil.copyfile(file, folder / file.name)
