"""Bundled comments: some hold a model to its earlier answers, and others check the result."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.configuration.corpus_spec import TRAIN, load_spec
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.labels.meanings import Meanings

ANCHORS, CHECKS = 600, 300
# The share of the harmless or of the abusive checks that a site's policy may turn.
MOST_TURNED = 0.1
_CORPORA = ("written-comments", "written-threads")


@dataclass(frozen=True)
class Bundled:
    anchors: list[str]
    checks: list[str]
    is_abusive: NDArray[np.bool_]

    def fault(self, before: NDArray[np.bool_], after: NDArray[np.bool_]) -> str | None:
        """From which checks the two models flag, why the second is worse."""
        for kind, verb, own in (("harmless", "flag", False), ("abusive", "pass", True)):
            rows = self.is_abusive == own
            was, now = (int((flags[rows] != own).sum()) for flags in (before, after))
            if now - was > MOST_TURNED * rows.sum():
                example = self.checks[np.flatnonzero(rows & (before == own) & (after != own))[0]]
                return (
                    f"it would {verb} {now} of {rows.sum()} bundled {kind} comments, such as "
                    f"{example!r}, where the starting model does so with {was}"
                )
        return None


def bundled() -> Bundled:
    """Swearing is left out of the checks, since sites differ on it."""
    specs = [load_spec(name) for name in _CORPORA]
    meanings = Meanings.of_spec(specs[0])
    rows = [row for spec in specs for row in read_split(spec, TRAIN, None, meanings, quiet=True)]
    random.Random(0).shuffle(rows)
    swearing = meanings.task.labels.index("profanity")
    checks = [row for row in rows[ANCHORS:] if swearing not in row.label_indices][:CHECKS]
    return Bundled(
        [row.text for row in rows[:ANCHORS]],
        [row.text for row in checks],
        np.array([bool(row.label_indices) for row in checks]),
    )
