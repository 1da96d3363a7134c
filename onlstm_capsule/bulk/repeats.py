"""Scoring a text once, however often it comes."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import NDArray

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier, OnProgress

# About 15 MB, since a text is kept as its digest.
REMEMBERED_TEXTS = 50_000


class RecentLogits:
    """The logits of the texts that were scored last, so that a repeat costs nothing."""

    def __init__(self, classifier: "Classifier") -> None:
        self.classifier = classifier
        self.logits: OrderedDict[bytes, NDArray] = OrderedDict()

    def window_logits(self, texts: Sequence[str], on_progress: "OnProgress") -> list[NDArray]:
        """Give each text's logits, and score only those that are not remembered."""
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self.logits}
        scored = self.classifier.window_logits(list(new.values()), on_progress=on_progress)
        on_progress(len(texts) - len(new))
        self.logits.update(zip(new, scored, strict=True))
        found = [self.logits[key] for key in keys]
        for key in keys:
            self.logits.move_to_end(key)
        while len(self.logits) > REMEMBERED_TEXTS:
            self.logits.popitem(last=False)
        return found
