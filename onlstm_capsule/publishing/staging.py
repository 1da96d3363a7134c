"""Assembling exactly the files that a Hub repo gets. Nothing else in a folder is ever read."""

import shutil
from importlib import metadata
from pathlib import Path

from huggingface_hub import SpaceCardData

from onlstm_capsule.files import write_json
from onlstm_capsule.model_cards.card import example_texts
from onlstm_capsule.models.card_file import CARD_FILE
from onlstm_capsule.models.export import EXPORT_FILES, HUB_FOLDER
from onlstm_capsule.models.model import TorchModel, Weights

REPO_FILES = Path(__file__).with_name("repo_files")
# Only a lower bound: an Endpoint's own server breaks if transformers is upgraded under it.
MODEL_REQUIREMENTS = "numpy\ntorch\ntransformers>=4.51.3\n"
GRADIO_VERSION = "6.34.0"


def stage_model(model: TorchModel, weights: Weights, card: str, staging: Path) -> None:
    model.write_checkpoint(weights, staging)
    shutil.copyfile(REPO_FILES / "handler.py", staging / "handler.py")
    (staging / "requirements.txt").write_text(MODEL_REQUIREMENTS, encoding="utf-8")
    (staging / CARD_FILE).write_text(card, encoding="utf-8")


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
