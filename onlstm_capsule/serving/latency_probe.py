"""How long a comment this machine can score before a client gives up."""

import time

from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS

CORAL_SECONDS = 0.8
# Numbered, since a window that repeats is scored once.
_PROSE = " ".join(
    f"Il consiglio comunale discuterà martedì {day} la proposta sui nuovi orari degli autobus."
    for day in range(1, 13)
)
# The rest is left for the request's way there and back, and for text that has more tokens.
_SHARE_FOR_SCORING = 0.7


def characters_in_time(classifier: Classifier) -> int:
    """Estimate it for a comment of which an ensemble's first member clears no part."""
    began = time.perf_counter()
    classifier.explainer.window_logits([_PROSE])
    rate = len(_PROSE) / (time.perf_counter() - began)
    return min(int(float(f"{rate * CORAL_SECONDS * _SHARE_FOR_SCORING:.2g}")), MAX_TEXT_CHARACTERS)
