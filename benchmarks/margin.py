"""What each margin of an ensemble passes on, and what it loses, on the model-labelled comments.

python benchmarks/margin.py moderation-ensemble --data corpora
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from onlstm_capsule import Classifier
from onlstm_capsule.inference.ensemble_backend import is_unsure
from onlstm_capsule.scoring.ready_checks import ABUSE, ReadyChecks

MARGINS = (0.5, 1, 1.5, 2, 2.5, 3, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()

    model = Classifier.load(arguments.model)
    texts, gold = ReadyChecks(model, arguments.data).comments()
    abuse, windows = model.rule.about(map(model.labels.index, ABUSE)), model.windows(texts)
    first, together = (
        scorer.logits_of(windows, True) for scorer in (model.members[0], model.explainer)
    )
    print("| Margin | Windows passed on | Average precision | Recall |")
    for margin in MARGINS:
        unsure = [is_unsure(logits, model.rule, margin)[:, None] for logits in first]
        scores = np.array([*map(model.scorer.scores, map(np.where, unsure, together, first))])
        print(
            f"| {margin} | {np.concatenate(unsure).mean():.1%} "
            f"| {average_precision_score(gold, abuse.flag_scores(scores)):.3f} "
            f"| {abuse.flags(scores)[gold].mean():.3f} |"
        )


if __name__ == "__main__":
    main()
