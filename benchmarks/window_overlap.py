"""What the overlap of windows costs and gains, on the validation texts that are long.

python benchmarks/window_overlap.py moderation --data corpora
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from moderation import BOOTSTRAP_SAMPLES, VALIDATION
from sklearn.metrics import roc_auc_score

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.examples import label_table
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.scoring.official import percentile_interval

OVERLAPS = (0.5, 0.125)
# Two windows that overlap by half cover any shorter text, so both settings cut it alike.
FEWEST_WINDOWS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    classifier = Classifier.load(arguments.model)
    meanings = Meanings(classifier.task)

    def with_overlap(overlap: float) -> Classifier:
        classifier.scorer = replace(classifier.scorer, window_overlap=overlap)
        return classifier

    print(f"| Set | Texts | Windows, then AUC, at {OVERLAPS} | Interval of the AUC's change |")
    for name in ("jigsaw", "multa"):
        label, splits = VALIDATION[name]
        column = classifier.labels.index(label)
        rows = [
            row
            for corpus, split in splits
            for row in read_split(load_spec(corpus), split, arguments.data, meanings)
            if len(with_overlap(OVERLAPS[0]).windows([row.text])[0]) >= FEWEST_WINDOWS
        ]
        texts, gold = [row.text for row in rows], label_table(rows, classifier.task)[:, column]
        windows = [sum(map(len, with_overlap(share).windows(texts))) for share in OVERLAPS]
        scores = np.array([with_overlap(s).probabilities(texts)[:, column] for s in OVERLAPS])
        draws = np.random.default_rng(0).integers(len(gold), size=(BOOTSTRAP_SAMPLES, len(gold)))
        aucs = np.array(
            [[roc_auc_score(gold[d], own[d]) for own in scores] for d in (slice(None), *draws)]
        )
        low, high = percentile_interval(aucs[1:, 1] - aucs[1:, 0])
        print(
            f"| {name} | {len(rows)} | {windows}, {aucs[0].round(3)} | {low:+.3f} to {high:+.3f} |"
        )


if __name__ == "__main__":
    main()
