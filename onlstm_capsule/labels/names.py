"""Labels' names: when two are the same, what others call them, and which mean harmless."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache

from modeling_onlstm_capsule.labels import sounds_neutral
from onlstm_capsule.errors import InputError
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.rows import as_text

# What the public corpora call the columns that hold a ready model's labels.
_ALIASES = {
    "hate": ("hs", "hate label", "label_gold"),
    "misogyny": ("misogynous",),
    "toxicity": ("toxic",),
}
# Those of our models that are about an attack on who somebody is.
IDENTITY_LABELS = ("hate", "misogyny", "misogynous", "misogynous_aggressive")


def label_key(cell: object) -> str:
    """Normalise a label's letter case and spaces, and drop the ".0" that pandas adds."""
    return _key(as_text(cell))


@lru_cache(maxsize=1024)
def _key(text: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", column_key(text))


def no_neutral_label(whose: str, labels: Sequence[str]) -> InputError:
    """Make the error for labels of which none is known to be the harmless one."""
    shown = ", ".join(repr(label[:40]) for label in labels[:20])
    return InputError(
        f"{whose} are {shown}, and their names do not tell which one is harmless. "
        "Name it with --neutral-label LABEL."
    )


def names_of(label: str) -> tuple[str, ...]:
    """List a label's key, and then its aliases."""
    return (key := label_key(label), *_ALIASES.get(key, ()))


def find_label(name: object, labels: Sequence[str]) -> int | None:
    """Find a label's index by its name in any letter case, or return None."""
    keys = [label_key(label) for label in labels]
    return keys.index(key) if (key := label_key(name)) in keys else None


def index_of(name: str, labels: Sequence[str], option: str) -> int:
    """Find a label's index, or raise an error that names the `option` that gave it."""
    if (index := find_label(name, labels)) is None:
        raise InputError(f"{option} {name} is not one of {', '.join(labels)}.")
    return index


def refuse_harmless_name(label: str, place: str) -> None:
    """Raise if a label that must be a harm has a name such as ok."""
    if sounds_neutral(label):
        raise InputError(f"{place}: leave out {label!r}. A harmless comment has no label.")


def nearest_label(key: str, known: Sequence[str]) -> str | None:
    """Find the known label that `key` may be a slip for, or return None."""
    bare = re.sub(r"^\W+|\W+$", "", key)
    if bare != key and (bare in known or sounds_neutral(bare)):
        return bare
    return next(iter(difflib.get_close_matches(key, known, n=1, cutoff=0.8)), None)
