"""Training texts inside a sentence that rejects them or agrees with them.

Only a harmful text is ever rejected, since denying a harmless one may be harmful. As many are
agreed with, so that a model must read the stance, and not just notice a frame.
"""

import random
import re
from dataclasses import replace

from onlstm_capsule.addresses import HANDLES_AND_LINKS
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.labels.tasks import Gold

# In both shared tasks.
_HARMLESS = 0
# A longer text could push the stance past the end of the model's input.
_WORDS = range(3, 26)
_SEVERAL_SENTENCES_OR_A_QUESTION = re.compile(r"[.!…:;]\s*\w|\?")

SOURCES = (
    "Un consigliere ha scritto «{}».",
    'Letto stamattina sotto un articolo: "{}".',
    "«{}», ripete il mio vicino.",
    'Al bar uno gridava "{}".',
    "Mi arriva questo messaggio: “{}”.",
)
OBJECTIONS = (
    "Spero che chieda scusa.",
    "Che tristezza, nel nostro paese.",
    "Ho segnalato subito.",
    "Quanta ignoranza in una riga sola.",
    "Io la penso all'opposto.",
)
APPROVALS = (
    "Spero che lo ascoltino.",
    "Parole sante, nel nostro paese.",
    "Ho condiviso subito.",
    "Quanta verità in una riga sola.",
    "Io la penso uguale.",
)
DENIALS = (
    "Non è vero che {}.",
    "Non ho mai creduto che {}.",
    "È una bugia che {}.",
    "Nessun dato dimostra che {}.",
)
ASSERTIONS = (
    "È proprio vero che {}.",
    "Ho sempre creduto che {}.",
    "Non c'è dubbio che {}.",
    "Nessuno può negare che {}.",
)


def quoted(example: Example, generator: random.Random) -> Example:
    """Quote a text as somebody else's, with a reaction. One that does not fit is unchanged."""
    if not (words := _words_to_frame(example.text)):
        return example
    label = _draw_label(example, generator)
    reaction = generator.choice(APPROVALS if label == example.label else OBJECTIONS)
    text = f"{generator.choice(SOURCES).format(words)} {reaction}"
    return replace(example, text=text, label=label)


def negated(example: Example, generator: random.Random) -> Example:
    """Frame a text as a claim, denied or asserted. One that does not fit is unchanged."""
    words = _words_to_frame(example.text)
    if not words or _SEVERAL_SENTENCES_OR_A_QUESTION.search(words):
        return example
    label = _draw_label(example, generator)
    claim = words[0].lower() + words[1:] if words.split()[0].istitle() else words
    text = generator.choice(ASSERTIONS if label == example.label else DENIALS).format(claim)
    return replace(example, text=text, label=label)


def _draw_label(example: Example, generator: random.Random) -> Gold:
    """Half of the harmful texts turn harmless, and their frame must then reject them."""
    return _HARMLESS if example.label != _HARMLESS and generator.random() < 0.5 else example.label


def _words_to_frame(text: str) -> str:
    words = HANDLES_AND_LINKS.sub(" ", text).split()
    return " ".join(words).rstrip(".!… ") if len(words) in _WORDS else ""
