"""What the overlap of windows costs and gains, on tweets placed in neutral filler.

python benchmarks/window_overlap.py moderation-small --data corpora
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from window_rules import bury

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.examples import label_table
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.scoring.official import percentile_interval

OVERLAPS = (0.5, 0.125)
FILLER_SENTENCES = 20
BOOTSTRAP_SAMPLES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--texts", type=int, default=500)
    arguments = parser.parse_args()

    classifier, generator = Classifier.load(arguments.model), random.Random(0)
    rows = read_split(load_spec("haspeede2"), "train", arguments.data, Meanings(classifier.task))
    rows, column = generator.sample(rows, arguments.texts), classifier.labels.index("hate")
    texts = [bury(row.text, FILLER_SENTENCES, generator) for row in rows]
    gold = label_table(rows, classifier.task)[:, column]
    draws = np.random.default_rng(0).integers(len(gold), size=(BOOTSTRAP_SAMPLES, len(gold)))
    resampled = []
    print("| Overlap | Windows a text | AUC |")
    for overlap in OVERLAPS:
        classifier.scorer = replace(classifier.scorer, window_overlap=overlap)
        windows = np.mean([len(own) for own in classifier.windows(texts)])
        scores = classifier.probabilities(texts)[:, column]
        print(f"| {overlap} | {windows:.1f} | {roc_auc_score(gold, scores):.3f} |")
        resampled.append(np.array([roc_auc_score(gold[draw], scores[draw]) for draw in draws]))
    low, high = percentile_interval(resampled[1] - resampled[0])
    print(f"The change in AUC has a 95% interval of {low:+.3f} to {high:+.3f}")


if __name__ == "__main__":
    main()
