"""The tokenizer that a new model is trained with."""

from pathlib import Path

from tokenizers import normalizers

from modeling_onlstm_capsule.tokenization import (
    PortableTokenizer,
    as_steps,
    split_rules,
    with_rules,
)
from onlstm_capsule.errors import InputError
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.training.text_rules import text_rules


def build_tokenizer(
    backbone: str | Path | Model,
    max_length: int = 128,
    lowercase: bool | None = None,
    latin_only: bool = False,
) -> PortableTokenizer:
    """Load a backbone's tokenizer, and add the rules that undo disguises and drop links.

    A trained model passes its own rules on, unless `lowercase` is given.

    Args:
        backbone: A Hub id, a folder or a ready model's name.
        max_length: The most tokens in one window.
        lowercase: Put every text in lower case.
        latin_only: Spell other scripts letter by letter, which saves memory.

    Example:
        ```python
        tokenizer = build_tokenizer("FacebookAI/xlm-roberta-base", 128)
        ```
    """
    original = (
        resolve(backbone).in_pytorch("Start from the model that it was made from.").tokenizer()
    )
    rules = split_rules(original)[0]
    if not rules or lowercase is not None:
        is_known = original.get_vocab().__contains__
        rules = as_steps(normalizers.Sequence(text_rules(is_known, bool(lowercase))))
    try:
        return with_rules(original, rules, max_length, latin_only)
    except ValueError as error:
        raise InputError(f"model.{error}") from error
