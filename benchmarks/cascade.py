"""What each margin of a cascade passes on, and what it loses, on the model-labelled comments.

python benchmarks/cascade.py moderation-large --first moderation --data corpora
"""

import argparse
from pathlib import Path

import numpy as np
from moderation import ABUSE, Benchmark
from sklearn.metrics import average_precision_score

from onlstm_capsule import Classifier
from onlstm_capsule.inference.cascade import Cascade

MARGINS = (0.5, 1, 1.5, 2, 2.5, np.inf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--first", nargs="+", required=True)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()

    model = Classifier.load(arguments.model)
    texts, gold = Benchmark(model, arguments.data).comments()
    abuse = model.target.about(map(model.labels.index, ABUSE))
    late = model.window_logits(texts, progress=True)
    print("| First | Margin | Passed on | Average precision | Recall |")
    for name in arguments.first:
        cascade = Cascade(Classifier.load(name), model)
        early = cascade.first.window_logits(texts, progress=True)
        for cascade.margin in MARGINS:
            unsure = [cascade.is_unsure(own)[:, None] for own in early]
            scores = np.array(
                [model.scorer.scores(own) for own in map(np.where, unsure, late, early)]
            )
            print(
                f"| {name} | {cascade.margin} | {np.mean([own.any() for own in unsure]):.1%} "
                f"| {average_precision_score(gold, abuse.flag_scores(scores)):.3f} "
                f"| {abuse.flags(scores)[gold].mean():.3f} |"
            )


if __name__ == "__main__":
    main()
