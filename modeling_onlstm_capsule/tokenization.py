"""A backbone's tokenizer, with a model's text rules ahead of its own normaliser."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerFast

from .standalone import portable_tokenizer_config

# A normaliser's steps, as `tokenizer.json` holds them.
Steps = list[dict[str, Any]]
# It ends our rules, which tells them from the backbone's own steps.
_LAST_RULE = {"type": "Replace", "pattern": {"Regex": r"\s{2,}"}, "content": " "}
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u024f]")


class PortableTokenizer(PreTrainedTokenizerFast):
    """A generic fast tokenizer that is saved under a class name that every release knows."""

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> Any:
        """Save the tokenizer with settings that transformers 4 can read too."""
        files = super().save_pretrained(save_directory, *args, **kwargs)
        path = Path(save_directory) / "tokenizer_config.json"
        settings = portable_tokenizer_config(json.loads(path.read_bytes()))
        path.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
        return files


def as_steps(normaliser: Any) -> Steps:
    """List a normaliser's steps, as `tokenizer.json` holds them."""
    state = json.loads(normaliser.__getstate__()) if normaliser else {"normalizers": []}
    return state.get("normalizers", [state])


def split_rules(tokenizer: Any) -> tuple[Steps, Steps]:
    """Split a tokenizer's normaliser into our rules, if any, and the backbone's steps."""
    steps = as_steps(tokenizer.backend_tokenizer.normalizer)
    if _LAST_RULE not in steps:
        return [], steps
    return steps[: (end := steps.index(_LAST_RULE))], steps[end + 1 :]


def with_rules(
    original: Any, rules: Steps, max_length: int, latin_only: bool = False
) -> PortableTokenizer:
    """Copy a tokenizer, with `rules` in the place of any that it has."""
    return from_parts(*parts_with_rules(original, rules, max_length, latin_only))


def parts_with_rules(
    original: Any, rules: Steps, max_length: int, latin_only: bool
) -> tuple[bytes, dict[str, Any]]:
    """Give that copy's `tokenizer.json` and settings, so that the original can be freed first."""
    steps = [*rules, *([_LAST_RULE] if rules else []), *split_rules(original)[1]]
    state = json.loads(original.backend_tokenizer.to_str())
    # Some checkpoints store the last two, and every later user of the file would inherit them.
    state |= {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "truncation": None,
        "padding": None,
    }
    if latin_only:
        _keep_latin_pieces(state["model"])
    usual = {"model_max_length": max_length, "model_input_names": ["input_ids", "attention_mask"]}
    return json.dumps(state).encode(), original.special_tokens_map | usual


def from_parts(content: bytes, settings: dict[str, Any]) -> PortableTokenizer:
    """Build a tokenizer through a file, since transformers would copy an object of 250 MB."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "tokenizer.json")).write_bytes(content)
        return PortableTokenizer(tokenizer_file=str(path), **settings)


def _keep_latin_pieces(model: dict[str, Any]) -> None:
    """Spell other scripts letter by letter, which saves a third of the tokenizer's memory."""
    if model["type"] != "Unigram":
        raise ValueError(f"latin_only needs a tokenizer like XLM-R's, not {model['type']}.")
    # No word starts with a space, so such a piece only keeps the others' ids in place.
    model["vocab"] = [
        (f" {index}" if len(piece) > 1 and _OTHER_SCRIPT.search(piece) else piece, score)
        for index, (piece, score) in enumerate(model["vocab"])
    ]
