"""Assembling exactly the files that a Hub repo gets. Nothing else in a folder is ever read."""

import shutil
from pathlib import Path

from onlstm_capsule.exporting.export import export as write_export
from onlstm_capsule.exporting.page import write_page
from onlstm_capsule.models.card_file import CARD_FILE
from onlstm_capsule.models.export import EXPORT_FILES, HUB_FOLDER
from onlstm_capsule.models.model import Model, TorchModel, Weights

REPO_FILES = Path(__file__).with_name("repo_files")
# Only a lower bound: an Endpoint's own server breaks if transformers is upgraded under it.
MODEL_REQUIREMENTS = "numpy\ntorch\ntransformers>=4.51.3\n"


def stage_model(model: TorchModel, weights: Weights, card: str, staging: Path) -> None:
    """Fill `staging` with a checkpoint, its card and what an Endpoint needs."""
    model.write_checkpoint(weights, staging)
    shutil.copyfile(REPO_FILES / "handler.py", staging / "handler.py")
    (staging / "requirements.txt").write_text(MODEL_REQUIREMENTS, encoding="utf-8")
    (staging / CARD_FILE).write_text(card, encoding="utf-8")


def stage_export(export: Path, staging: Path) -> None:
    """Copy an export into the folder that the Hub repo keeps it in."""
    (staging / HUB_FOLDER).mkdir()
    for name in EXPORT_FILES:
        shutil.copyfile(export / name, staging / HUB_FOLDER / name)


def stage_space(
    model: Model, export: Path | None, repo_id: str, neutral: str | None, staging: Path
) -> None:
    """Fill `staging` with a static page, on the given export or else on a new one."""
    if export:
        for name in EXPORT_FILES:
            shutil.copyfile(export / name, staging / name)
    else:
        write_export(model, staging, neutral_label=neutral)
    write_page(staging, repo_id.rpartition("/")[2], repo_id)
