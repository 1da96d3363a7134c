"""A model in transformers' own format, in a folder or on the Hub."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onlstm_capsule.errors import InputError, loading
from onlstm_capsule.files import file_digest, read_json, write_json
from onlstm_capsule.models.cache import cached_export
from onlstm_capsule.models.model import Start, TorchModel, Weights
from onlstm_capsule.models.records import Base

CONFIG_FILE = "config.json"
WEIGHT_PATTERNS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")


@dataclass(frozen=True)
class Checkpoint(TorchModel):
    """A whole model in transformers' format. A bare encoder trains, but cannot score."""

    @property
    def source(self) -> str:
        """The folder or Hub id that transformers loads."""
        return str(self.folder) if self.folder else self.name.partition("@")[0]

    @property
    def revision(self) -> str | None:
        """The Hub revision that the user named, if any."""
        return None if self.folder else self.name.partition("@")[2] or None

    @property
    def is_public(self) -> bool:
        """A relative folder that has since moved looks like a Hub id, so it must be cached."""
        from huggingface_hub import try_to_load_from_cache

        return self.folder is None and isinstance(
            try_to_load_from_cache(self.source, CONFIG_FILE, revision=self.revision), str
        )

    def files(self) -> Path:
        from huggingface_hub import snapshot_download

        return self.folder or Path(snapshot_download(self.source, revision=self.revision))

    def cached_export(self) -> Path:
        folder = self.files()
        # The weights count by their size and time, since reading them would slow every start.
        weights = sorted(path for pattern in WEIGHT_PATTERNS for path in folder.glob(pattern))
        versions = [(str(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns) for p in weights]
        settings = [file_digest(folder / name) for name in (CONFIG_FILE, "tokenizer.json")]
        return cached_export(
            folder, hashlib.sha256(repr((versions, settings)).encode()).hexdigest()
        )

    def prefers_gpu(self, fp32: bool = False) -> bool:
        return True

    def config(self) -> dict[str, Any]:
        from transformers import PreTrainedConfig

        with loading(self.name):
            return PreTrainedConfig.get_config_dict(self.source, revision=self.revision)[0]

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        from modeling_onlstm_capsule import register

        register()
        with loading(self.name):
            return AutoTokenizer.from_pretrained(
                self.source, revision=self.revision, trust_remote_code=False
            )

    def weights(self) -> Weights:
        import torch
        from transformers import AutoModelForSequenceClassification

        from modeling_onlstm_capsule import register

        register()
        with loading(self.name):
            network, report = AutoModelForSequenceClassification.from_pretrained(
                self.source,
                revision=self.revision,
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
            )
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"{self.name} is not a trained classifier: it lacks {missing[0]}.")
        return Weights(network, self.tokenizer())

    def start(self, config: Any, rank_and_alpha: tuple[int, float] | None) -> Start:
        from modeling_onlstm_capsule import encoders
        from onlstm_capsule.models.backbones import trained_architecture

        if trained_architecture(stored := self.config()):
            config = encoders.model_class_of(stored["model_type"]).config_class(**stored)
        with loading(self.name):
            return Start(encoders.load_encoder(self.source, config, revision=self.revision)[0])

    def base(self) -> Base:
        from transformers.utils import cached_file

        from modeling_onlstm_capsule.adapters import weights_digest

        if self.folder:
            return Base(name=str(self.folder.resolve()), weights_digest=weights_digest(self.folder))
        with loading(self.name):
            # The cache keeps a commit's files in a folder of its name.
            path = Path(cached_file(self.source, CONFIG_FILE, revision=self.revision))
        return Base(name=self.source, revision=path.parent.name)

    def write_checkpoint(self, weights: Weights, folder: Path) -> None:
        """Its weights are copied as they are, beside the installed release's code."""
        from modeling_onlstm_capsule import standalone

        source = self.files()
        stored = [path for pattern in WEIGHT_PATTERNS for path in source.glob(pattern)]
        if not stored or not (source / "tokenizer.json").is_file():
            raise InputError(f"{source} needs safetensors weights and a tokenizer.json.")
        for path in [*stored, source / "tokenizer.json"]:
            shutil.copyfile(path, folder / path.name)
        settings = standalone.portable_tokenizer_config(read_json(source / "tokenizer_config.json"))
        write_json(folder / "tokenizer_config.json", settings)
        config = read_json(source / CONFIG_FILE) | standalone.remote_code_fields(
            type(weights.network)
        )
        config.pop("_name_or_path", None)
        if (neutral := getattr(weights.network.config, "neutral_label_id", None)) is not None:
            config["neutral_label_id"] = neutral
        write_json(folder / CONFIG_FILE, config)
        standalone.copy_code(folder)

    def write_adapted(
        self, network: Any, fields: Mapping[str, Any], licence: str | None, folder: Path
    ) -> None:
        network.config.update(fields)
        save_checkpoint(Weights(network, self.tokenizer()), folder)


def save_checkpoint(weights: Weights, folder: Path) -> None:
    """Save a model with its code, and with its calibration in the last layer."""
    from modeling_onlstm_capsule.encoders import fold_temperature
    from modeling_onlstm_capsule.scores import window_length
    from modeling_onlstm_capsule.standalone import copy_code, remote_code_fields
    from modeling_onlstm_capsule.tokenization import split_rules, with_rules

    network, tokenizer = weights.network, weights.tokenizer
    if (temperature := getattr(network.config, "calibration_temperature", 1)) != 1:
        fold_temperature(network, temperature)
        network.config.calibration_temperature = 1.0
    length = window_length(network.config.to_dict(), tokenizer.model_max_length)
    with_rules(tokenizer, split_rules(tokenizer)[0], length).save_pretrained(folder)
    network.save_pretrained(folder)
    # transformers' stock classifier saves neither of these by itself.
    config = read_json(folder / CONFIG_FILE) | remote_code_fields(type(network))
    write_json(folder / CONFIG_FILE, config)
    copy_code(folder)
