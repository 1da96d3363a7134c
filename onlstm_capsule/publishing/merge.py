"""Making a full checkpoint of an adapter."""

import shutil
import tempfile
from pathlib import Path

from modeling_onlstm_capsule.standalone import copy_code, remote_code_fields
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.inference.backbones import fold_temperature
from onlstm_capsule.inference.tokenizer import split_rules, with_rules
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.runs.export_folder import refuse_export
from onlstm_capsule.runs.sources import model_folder

# It marks a folder as ours to replace, and lists what we wrote there.
RECORD_FILE = "merge.json"
_CONFIG_FILE = "config.json"


def merge(
    model: str | Path, output: str | Path, overwrite: bool = False, neutral_label: str | None = None
) -> None:
    """Write `model` as a checkpoint that `AutoModel` and `pipeline()` load without this package."""
    earlier = _check_output(output := Path(output), model, overwrite)
    refuse_export(model, "Merge the model that it was made from.")
    classifier = TorchClassifier.from_pretrained(model, device="cpu").with_neutral(neutral_label)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=output) as temporary:
        save_checkpoint(classifier, staging := Path(temporary))
        names = [path.name for path in staging.iterdir()]
        if taken := [n for n in names if n not in earlier and (output / n).exists()]:
            raise InputError(f"{output / taken[0]} is not ours to replace. Move it away.")
        write_json(output / RECORD_FILE, {"files": sorted({*names, *earlier})})
        # The config goes first and comes last, so a mix of two models never loads.
        for name in sorted(earlier, key=_CONFIG_FILE.__ne__):
            (output / name).unlink(missing_ok=True)
        for name in sorted(names, key=_CONFIG_FILE.__eq__):
            shutil.move(staging / name, output / name)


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


def _check_output(output: Path, model: str | Path, overwrite: bool) -> list[str]:
    """The files of an earlier merge that are there."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is not a folder. Choose another --output.")
    if (source := model_folder(model)) and source.resolve() == output.resolve():
        raise InputError(f"{output} is the model itself. Choose another --output.")
    if not (output / RECORD_FILE).is_file():
        if any(not path.name.startswith(".") for path in output.glob("*")):
            raise InputError(f"{output} holds files that are not a merge. Choose another --output.")
        return []
    if not overwrite and (output / _CONFIG_FILE).exists():
        raise InputError(f"{output} holds a merged model. Pass --overwrite to replace it.")
    return [Path(name).name for name in read_json(output / RECORD_FILE)["files"]]
