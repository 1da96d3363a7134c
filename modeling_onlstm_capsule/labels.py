"""Which label means that nothing was found. A wrong guess would invert every flag."""

import re
import unicodedata
from collections.abc import Sequence

_HARMLESS = (
    "ok|none|nessun[oa]|neutral|neutr[oa]|neutrale|normale?|clean|pulit[oa]|safe|harmless|innocu[oa]"
    "|acceptable|accettabile|approved|approvat[oa]|published|pubblicat[oa]|civil|civile"
    "|inoffensive|inoffensiv[oa]|ham"
)
# A negation is harmless only where what it denies is harmful: "non accettabile" is not.
_HARMS = (
    "hat|hs$|odio|toxic|tossic|offen|misog|sexis|sessis|racis|razzis|homophob|omofob|abus|insult"
    "|spam|aggress|violen|harm(ful)?$|harass|molest|threat|minacc|vulgar|volgar|obscen|oscen"
    "|profan|bully|bullis|discrimin|flagged|segnalat|reject|rifiutat"
)
_NEUTRAL = re.compile(rf"({_HARMLESS})$|(not|non|no)[ _-]?({_HARMS})")
_NO_AND_YES = (
    ("0", "1"), ("no", "yes"), ("no", "sì"), ("no", "si"), ("false", "true"), ("falso", "vero"),
)  # fmt: skip


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", str(label)).casefold().split())


def sounds_neutral(label: str) -> bool:
    """Tell whether a label's name says that a text is harmless."""
    return _NEUTRAL.match(_key(label)) is not None


def neutral_by_name(labels: Sequence[str]) -> int | None:
    """Find the one label whose name says that it is harmless, or that is no beside yes."""
    keys = [_key(label) for label in labels]
    for no, yes in _NO_AND_YES:
        if sorted(keys) == sorted((no, yes)):
            return keys.index(no)
    found = [index for index, key in enumerate(keys) if sounds_neutral(key)]
    return found[0] if len(found) == 1 else None
