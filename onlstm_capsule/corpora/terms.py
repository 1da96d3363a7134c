"""Identity terms, and AMI's template sentences that are built on them."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import find_file
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.text_files import TextFile, read_lines

TEMPLATES_FILE = "AMI2020_training_synt*.tsv"
TERMS_FILE = "AMI2020_training_identityterms*.txt"
_STEM_LETTERS = 3


def plain(text: str) -> str:
    """Normalise a text's letter case, spaces and apostrophes, for finding terms in it."""
    return column_key(unicodedata.normalize("NFC", text)).replace("\u2019", "'")


class Terms:
    """Words or phrases that name a group. They match whole words, in any letter case."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = list(dict.fromkeys(filter(None, map(plain, terms))))
        self.patterns = {t: re.compile(rf"(?<!\w){re.escape(t)}(?!\w)") for t in self.terms}

    @classmethod
    def read(cls, path: str | Path) -> "Terms":
        """Read a file with one term on each line."""
        lines = read_lines(TextFile(Path(path), str(path), "utf-8"))
        if not (terms := cls(line.text for line in lines)).terms:
            raise InputError(f"{path} holds no terms. Write one on each line.")
        return terms

    @classmethod
    def beside(cls, templates: Path) -> "Terms":
        """Read the list of terms that comes with AMI's templates."""
        if (path := find_file(templates.parent, TERMS_FILE)) is None:
            raise InputError(f"{templates.parent} holds no {TERMS_FILE}, which the templates need.")
        return cls.read(path)

    def found_in(self, text: str) -> tuple[str, ...]:
        """List the terms that a text holds."""
        text = plain(text)
        return tuple(term for term, pattern in self.patterns.items() if pattern.search(text))

    def is_held_out(self, sentence: str) -> bool:
        """Tell whether a template sentence is for auditing, and never for training.

        The stem of the template's last word decides, so that all forms of one verb or adjective,
        negated or not and whatever the term, are on one side.
        """
        template = plain(sentence)
        for pattern in self.patterns.values():
            template = pattern.sub("", template)
        last_word = ["", *re.findall(r"\w+", template)][-1]
        return zlib.crc32(last_word[:_STEM_LETTERS].encode()) % 2 == 0
