"""A backbone's tokenizer, with a model's text rules ahead of its own normaliser."""

import json
import re
from pathlib import Path
from typing import Any

from tokenizers import models, normalizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from modeling_onlstm_capsule import register
from modeling_onlstm_capsule.standalone import portable_tokenizer_config
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.runs.sources import split_revision

# A normaliser's steps, as `tokenizer.json` holds them.
Steps = list[dict[str, Any]]
# It ends our rules, which tells them from the backbone's own steps.
_LAST_RULE = {"type": "Replace", "pattern": {"Regex": r"\s{2,}"}, "content": " "}
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u024f]")


class PortableTokenizer(PreTrainedTokenizerFast):
    """A generic fast tokenizer that is saved under a class name that every release knows."""

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> Any:
        files = super().save_pretrained(save_directory, *args, **kwargs)
        path = Path(save_directory) / "tokenizer_config.json"
        write_json(path, portable_tokenizer_config(read_json(path)))
        return files


def load_tokenizer(model: str | Path) -> Any:
    register()  # It may be one of our trained models.
    name, revision = split_revision(model)
    return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


def as_steps(normaliser: Any) -> Steps:
    state = json.loads(normaliser.__getstate__()) if normaliser else {"normalizers": []}
    return state.get("normalizers", [state])


def split_rules(tokenizer: Any) -> tuple[Steps, Steps]:
    """Our rules, if it has any, and the backbone's own steps."""
    steps = as_steps(tokenizer.backend_tokenizer.normalizer)
    if _LAST_RULE not in steps:
        return [], steps
    return steps[: (end := steps.index(_LAST_RULE))], steps[end + 1 :]


def with_rules(original: Any, rules: Steps, max_length: int) -> PortableTokenizer:
    """`rules` take the place of any that `original` has."""
    steps = [*rules, *([_LAST_RULE] if rules else []), *split_rules(original)[1]]
    normaliser = normalizers.Sequence([])
    normaliser.__setstate__(json.dumps({"type": "Sequence", "normalizers": steps}).encode())
    backend = original.backend_tokenizer
    backend.normalizer = normaliser
    # Some checkpoints store these, and every later user of the file would inherit them.
    backend.no_truncation()
    backend.no_padding()
    return PortableTokenizer(
        tokenizer_object=backend,
        model_max_length=max_length,
        model_input_names=["input_ids", "attention_mask"],
        **original.special_tokens_map,
    )


def keep_latin_pieces(tokenizer: Any) -> None:
    """Spell other scripts letter by letter, which saves a third of the tokenizer's memory."""
    backend = tokenizer.backend_tokenizer
    model = json.loads(backend.model.__getstate__())
    if model["type"] != "Unigram":
        raise InputError(f"model.latin_only needs a tokenizer like XLM-R's, not {model['type']}.")
    # No word starts with a space, so such a piece only keeps the others' ids in place.
    vocabulary = [
        (f" {index}" if len(piece) > 1 and _OTHER_SCRIPT.search(piece) else piece, score)
        for index, (piece, score) in enumerate(model["vocab"])
    ]
    backend.model = models.Unigram(vocabulary, model["unk_id"], model["byte_fallback"])
