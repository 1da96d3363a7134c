"""The backbone's tokenizer, with the preprocessing built into its normaliser."""

from pathlib import Path
from typing import Any

from tokenizers import Regex, normalizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from modeling_onlstm_capsule import register
from modeling_onlstm_capsule.standalone import portable_tokenizer_config
from onlstm_capsule.files import read_json, write_json

LINK_PATTERN = r"(?i:https?://|\bwww\.)\S+"
# The look-behind leaves e-mail addresses and words such as "tutt@" alone.
HANDLE_PATTERN = r"(?<!\w)(?:@\w+)+"


class PortableTokenizer(PreTrainedTokenizerFast):
    """A generic fast tokenizer that is saved under a class name that every release knows."""

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> Any:
        files = super().save_pretrained(save_directory, *args, **kwargs)
        path = Path(save_directory) / "tokenizer_config.json"
        write_json(path, portable_tokenizer_config(read_json(path)))
        return files


def build_tokenizer(backbone: str | Path, max_length: int = 128) -> PortableTokenizer:
    """The tokenizer of `backbone`, which also turns handles into `@user` and links into `URL`."""
    register()  # The backbone may be one of our trained models.
    original = AutoTokenizer.from_pretrained(backbone, trust_remote_code=False)
    backend = original.backend_tokenizer
    # Some checkpoints store these, and every later user of the file would inherit them.
    backend.no_truncation()
    backend.no_padding()
    steps = [
        normalizers.Replace(Regex(LINK_PATTERN), "URL"),
        normalizers.Replace(Regex(HANDLE_PATTERN), "@user"),
    ]
    # The backbone's own step comes first, since it turns a full-width at sign into a plain one.
    backend.normalizer = normalizers.Sequence(
        steps if backend.normalizer is None else [backend.normalizer, *steps]
    )
    return PortableTokenizer(
        tokenizer_object=backend,
        model_max_length=max_length,
        model_input_names=["input_ids", "attention_mask"],
        **original.special_tokens_map,
    )
