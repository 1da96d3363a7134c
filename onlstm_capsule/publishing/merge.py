"""Making a full checkpoint of an adapter."""

from pathlib import Path

from modeling_onlstm_capsule.standalone import copy_code, remote_code_fields
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.backbones import fold_temperature
from onlstm_capsule.inference.tokenizer import split_rules, with_rules
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.runs.export_folder import refuse_export
from onlstm_capsule.runs.own_folder import OwnFolder

RECORD_FILE = "merge.json"
_CONFIG_FILE = "config.json"


def merge(
    model: str | Path, output: str | Path, overwrite: bool = False, neutral_label: str | None = None
) -> None:
    """Write `model` as a checkpoint that `AutoModel` and `pipeline()` load without this package."""
    folder = OwnFolder(Path(output), RECORD_FILE, "a merged model", model, overwrite)
    refuse_export(model, "Merge the model that it was made from.")
    classifier = TorchClassifier.from_pretrained(model, device="cpu").with_neutral(neutral_label)
    with folder.writing({}) as staging:
        save_checkpoint(classifier, staging)


def save_checkpoint(classifier: TorchClassifier, folder: Path) -> None:
    """With its code, and with its calibration in the last layer."""
    model, tokenizer = classifier.model, classifier.tokenizer
    if (temperature := classifier.scorer.calibration_temperature) != 1:
        fold_temperature(model, temperature)
        model.config.calibration_temperature = 1.0
    model.config.neutral_label_id = classifier.scorer.neutral_label_id
    with_rules(tokenizer, split_rules(tokenizer)[0], classifier.window_length).save_pretrained(
        folder
    )
    model.save_pretrained(folder)
    # transformers' stock classifier saves neither of these by itself.
    write_json(
        folder / _CONFIG_FILE, read_json(folder / _CONFIG_FILE) | remote_code_fields(type(model))
    )
    copy_code(folder)
