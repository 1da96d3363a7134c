"""The tokenizer that a new model is trained with."""

from pathlib import Path

from tokenizers import normalizers

from onlstm_capsule.inference.merging import adapter_tokenizer
from onlstm_capsule.inference.tokenizer import (
    PortableTokenizer,
    as_steps,
    load_tokenizer,
    split_rules,
    with_rules,
)
from onlstm_capsule.runs.adapter_folder import adapter_folder
from onlstm_capsule.training.text_rules import text_rules


def build_tokenizer(
    backbone: str | Path, max_length: int = 128, lowercase: bool | None = None
) -> PortableTokenizer:
    """The tokenizer of `backbone`, which also undoes disguises, and drops links and handles.

    A trained model passes its own rules on, unless `lowercase` is given.
    """
    folder = adapter_folder(backbone)
    original = adapter_tokenizer(folder) if folder else load_tokenizer(backbone)
    rules = split_rules(original)[0]
    if not rules or lowercase is not None:
        is_known = original.get_vocab().__contains__
        rules = as_steps(normalizers.Sequence(text_rules(is_known, bool(lowercase))))
    return with_rules(original, rules, max_length)
