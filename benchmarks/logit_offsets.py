"""The values of `training.logit_offsets` with the best mean score on a run's validation sets.

python benchmarks/logit_offsets.py RUN --data corpora

Train RUN without offsets, and with `data.hold_out`. No test set is read.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from validation import validation_sets

from onlstm_capsule import Classifier
from onlstm_capsule.files import read_json
from onlstm_capsule.runs.evidence import METRICS_FILE
from onlstm_capsule.scoring.official import confusion_matrix, official_score
from onlstm_capsule.tasks import Labels

OFFSETS = np.arange(-2, 2.1, 0.5)
SHOWN = 5


def score(model: Classifier, logits: NDArray, gold: Labels) -> float:
    predicted = model.target().decisions(softmax(logits, axis=1))
    return float(official_score(confusion_matrix(gold, predicted, len(model.labels)), model.task))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data", required=True)
    arguments = parser.parse_args()

    sets, model = validation_sets(arguments.run, arguments.data), Classifier.load(arguments.run)
    temperature = read_json(arguments.run / METRICS_FILE)["calibration"]["temperature"]
    scored = [
        (np.log(model.probabilities([row.text for row in rows])), [row.label for row in rows])
        for rows in sets.values()
    ]
    scores = {}
    for offsets in product(OFFSETS, repeat=len(model.labels) - 1):
        # Training adds them before it calibrates.
        shift = np.array([0, *offsets]) / temperature
        scores[offsets] = [score(model, logits + shift, gold) for logits, gold in scored]
    best = sorted(scores, key=lambda offsets: -np.mean(scores[offsets]))[:SHOWN]
    print("|", " | ".join([*model.labels[1:], *sets, "Mean"]), "|")
    for offsets in [(0.0,) * (len(model.labels) - 1), *best]:
        cells = (*offsets, *scores[offsets], np.mean(scores[offsets]))
        print("|", " | ".join(f"{cell:.3f}" for cell in cells), "|")


if __name__ == "__main__":
    main()
