"""What each margin of a cascade passes on, and what it loses of the second model's answers.

python benchmarks/cascade.py moderation --first moderation-small --data corpora

Each set is a random sample, cut in two: one half to choose a margin on, and one to check it.
"""

import argparse
import random
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.inference.cascade import Cascade
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import read_rows

SENTIPOLC = "sentipolc/sentipolc16_officialdistrib_train.csv"
ROWS = 4000
MARGINS = (1, 1.25, 1.5, 1.75, 2)


def samples(model: Classifier, data: Path) -> dict[str, list[str]]:
    meanings = Meanings(model.task)
    sets = {
        "SENTIPOLC": [row.text for row in read_rows(data / SENTIPOLC, ReadOptions("text"))],
        "EVALITA": [
            row.text
            for name in ("haspeede2", "ami")
            for row in read_split(load_spec(name), "train", data, meanings)
        ],
    }
    return {name: random.Random(0).sample(sorted({*own}), ROWS) for name, own in sets.items()}


def outcomes(cascade: Cascade, early: Sequence[NDArray], late: Sequence[NDArray]) -> str:
    """From each text's window logits under the first model and the second."""
    rows = []
    for first, second in zip(early, late, strict=True):
        unsure = cascade.is_unsure(first)
        ours, theirs = (
            cascade.scorer.decide(cascade.scorer.scores(logits))
            for logits in (np.where(unsure[:, None], second, first), second)
        )
        rows.append((unsure.any(), ours == theirs, bool(ours), bool(theirs)))
    passed_on, same, flagged, reference = np.array(rows).T
    return (
        f"{reference.mean():.1%} | {passed_on.mean():.1%} | {same.mean():.2%} "
        f"| {flagged[reference].mean():.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--first", required=True)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()

    cascade = Cascade(Classifier.load(arguments.first), Classifier.load(arguments.model))
    logits = {
        name: [model.window_logits(texts) for model in (cascade.first, cascade.second)]
        for name, texts in samples(cascade, arguments.data).items()
    }
    print("| Half | Margin | Set | Flagged alone | Passed on | Same labels | Flags kept |")
    for half, margins in enumerate((MARGINS, [cascade.margin])):
        for cascade.margin, (name, both) in product(margins, logits.items()):
            figures = outcomes(cascade, *(own[half::2] for own in both))
            print(f"| {('Choose', 'Check')[half]} | {cascade.margin} | {name} | {figures} |")


if __name__ == "__main__":
    main()
