"""Making a full checkpoint of an adapter."""

from pathlib import Path

from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.models.checkpoint import save_checkpoint
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.writing import OwnFolder

RECORD_FILE = "merge.json"


def merge(
    model: str | Path, output: str | Path, overwrite: bool = False, neutral_label: str | None = None
) -> None:
    """Write `model` as a checkpoint that stands alone, with no base to fetch."""
    source = resolve(model).in_pytorch("Merge the model that it was made from.")
    folder = OwnFolder(Path(output), RECORD_FILE, "a merged model", source, overwrite)
    classifier = TorchClassifier.of(source, "cpu").with_overrides(Overrides(neutral_label))
    with folder.writing({}) as staging:
        save_checkpoint(classifier.weights, staging)
