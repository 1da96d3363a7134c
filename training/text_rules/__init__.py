"""What undoes markup and disguises before a text is cut into tokens.

Each rule is a step of the tokenizer's normaliser, so every loader applies it and offsets still
point into the original text. Only what is certain is here: `corpora/disguises.py` teaches the rest.
The patterns are Oniguruma's, and every repeat that could rescan a text is bounded. A replacement
cannot quote its match, so `\\K` keeps what comes before it, and `\\G` goes on from the last match.
`{n,m}+` is a repeat of a repeat here, and can take exponential time: write `(?>x{n,m})`.
"""

from collections.abc import Callable, Iterable

from tokenizers import Regex, normalizers

from onlstm_capsule.training.text_rules import breaks, letters, links, markup
from onlstm_capsule.training.text_rules.character_map import character_map


def text_rules(is_known: Callable[[str], bool], lowercase: bool) -> list[normalizers.Normalizer]:
    """List the normaliser's steps that make up the text rules.

    `is_known` says whether the vocabulary has a character. Emoji that it lacks are named.
    """
    return [
        *_replace([*markup.entities(), letters.flags(), letters.INVISIBLE, letters.EMOJI_RUN]),
        normalizers.NFKD(),
        *_replace(letters.marks()),
        normalizers.NFC(),
        character_map(letters.emoji_names(is_known) | letters.styled()),
        *_replace([*letters.look_alikes(), *markup.quotations(), *markup.html(), *markup.bbcode()]),
        *_replace(
            [
                *markup.inline_tags(),
                *links.links_and_handles(),
                *markup.markdown(),
                *markup.hashtags(),
            ]
        ),
        *_replace([letters.spaced(), *letters.digits(), *breaks.breaks()]),
        character_map(letters.of_stand_ins() | (letters.lower_case() if lowercase else {})),
        *_replace(letters.stretched()),
    ]


def _replace(rules: Iterable[tuple[str, str]]) -> list[normalizers.Replace]:
    return [normalizers.Replace(Regex(pattern), replacement) for pattern, replacement in rules]
