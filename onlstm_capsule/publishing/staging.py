"""Assembling exactly the files that a Hub repo gets. Nothing else in a folder is ever read."""

import shutil
from importlib import metadata
from pathlib import Path

from huggingface_hub import SpaceCardData

from modeling_onlstm_capsule.standalone import (
    copy_code,
    portable_tokenizer_config,
    remote_code_fields,
)
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.model_cards.card import example_texts
from onlstm_capsule.publishing.merge import save_checkpoint
from onlstm_capsule.runs.adapter_folder import adapter_folder
from onlstm_capsule.runs.card_file import CARD_FILE
from onlstm_capsule.runs.export_folder import EXPORT_FILES, HUB_FOLDER

REPO_FILES = Path(__file__).with_name("repo_files")
WEIGHT_PATTERNS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
# Only a lower bound: an Endpoint's own server breaks if transformers is upgraded under it.
MODEL_REQUIREMENTS = "numpy\ntorch\ntransformers>=4.51.3\n"
GRADIO_VERSION = "6.34.0"


def stage_model(folder: Path, classifier: TorchClassifier, card: str, staging: Path) -> None:
    """Fill `staging` from the model in `folder`, with the installed release's code."""
    if adapter_folder(folder):
        save_checkpoint(classifier, staging)
    else:
        _copy_checkpoint(folder, classifier, staging)
    shutil.copyfile(REPO_FILES / "handler.py", staging / "handler.py")
    (staging / "requirements.txt").write_text(MODEL_REQUIREMENTS, encoding="utf-8")
    (staging / CARD_FILE).write_text(card, encoding="utf-8")


def _copy_checkpoint(folder: Path, classifier: TorchClassifier, staging: Path) -> None:
    weights = [path for pattern in WEIGHT_PATTERNS for path in folder.glob(pattern)]
    if not weights or not (folder / "tokenizer.json").is_file():
        raise InputError(f"{folder} needs safetensors weights and a tokenizer.json.")
    for path in [*weights, folder / "tokenizer.json"]:
        shutil.copyfile(path, staging / path.name)
    write_json(
        staging / "tokenizer_config.json",
        portable_tokenizer_config(read_json(folder / "tokenizer_config.json")),
    )
    config = read_json(folder / "config.json") | remote_code_fields(type(classifier.model))
    config.pop("_name_or_path", None)
    if classifier.scorer.activation == "softmax":
        config["neutral_label_id"] = classifier.scorer.neutral_label_id
    write_json(staging / "config.json", config)
    copy_code(staging)


def stage_export(export: Path, staging: Path) -> None:
    (staging / HUB_FOLDER).mkdir()
    for name in EXPORT_FILES:
        shutil.copyfile(export / name, staging / HUB_FOLDER / name)


def stage_space(repo_id: str, revision: str, labels: tuple[str, ...], staging: Path) -> None:
    """Fill `staging` with a Gradio demo of the published model."""
    shutil.copyfile(REPO_FILES / "app.py", staging / "app.py")
    settings = {"model": repo_id, "revision": revision, "examples": example_texts(labels)}
    write_json(staging / "demo.json", settings)
    requirements = f"torch\ntransformers=={metadata.version('transformers')}\n"
    (staging / "requirements.txt").write_text(requirements, encoding="utf-8")
    card = SpaceCardData(
        title=repo_id.rpartition("/")[2],
        sdk="gradio",
        sdk_version=GRADIO_VERSION,
        python_version="3.11",
        app_file="app.py",
        models=[repo_id],
    )
    content = f"---\n{card.to_yaml()}\n---\n\nA demo of `{repo_id}`.\n"
    (staging / CARD_FILE).write_text(content, encoding="utf-8")
