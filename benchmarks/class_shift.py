"""Whether correcting scores for class shares, estimated from unlabelled texts, helps a run.

python benchmarks/class_shift.py outputs/ami --data PATH_TO_CORPUS
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from validation import validation_examples

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.training.corpora import load_corpus

ROUNDS = 1000
THINNING = 3


def corrected(scores: NDArray, usual_shares: NDArray) -> NDArray:
    """Expectation-maximisation: estimate the shares from the scores, rescale those, and repeat."""
    adjusted = scores
    for _ in range(ROUNDS):
        adjusted = scores * adjusted.mean(axis=0) / usual_shares
        adjusted /= adjusted.sum(axis=1, keepdims=True)
    return adjusted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data")
    parser.add_argument("--export", type=Path, help="the run's export, which scores faster")
    arguments = parser.parse_args()

    classifier = Classifier.load(arguments.export or arguments.run)
    settings = load_recipe(arguments.run / "recipe.yaml").data
    examples = {
        "validation": validation_examples(arguments.run, arguments.data),
        **load_corpus(settings, arguments.data).tests,
    }
    scored = {
        name: (
            np.array([row.label for row in rows]),
            classifier.probabilities([row.text for row in rows], progress=True),
        )
        for name, rows in examples.items()
    }
    gold, scores = scored.pop("validation")
    usual_shares = scores.mean(axis=0)
    neutral = classifier.scorer.neutral_label_id
    # Thinning one side changes the shares and nothing else, which is what the method assumes.
    spared = np.arange(len(gold)) % THINNING == 0
    thinned = {
        f"validation, fewer {side}": (gold[kept], scores[kept])
        for side, kept in (
            ("harmful", spared | (gold == neutral)),
            ("harmless", spared | (gold != neutral)),
        )
    }

    print("| Texts | Harmful share | Estimated | Score | Corrected |")
    for name, (gold, scores) in (thinned | scored).items():
        adjusted = corrected(scores, usual_shares)
        before, after = (
            build_report(gold, rows.argmax(axis=1), classifier.task).score
            for rows in (scores, adjusted)
        )
        print(
            f"| {name} | {np.mean(gold != neutral):.0%} | {1 - adjusted[:, neutral].mean():.0%} "
            f"| {before:.3f} | {after:.3f} |"
        )


if __name__ == "__main__":
    main()
