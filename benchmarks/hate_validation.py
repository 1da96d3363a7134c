"""Macro-F1 of hate speech models on rows that `haspeede2-adapter` does not learn.

python benchmarks/hate_validation.py MODEL... --data corpora

No test set is read.
"""

import argparse
from pathlib import Path

import numpy as np

from onlstm_capsule import Classifier
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import FACEBOOK
from onlstm_capsule.corpora.examples import Example
from onlstm_capsule.corpora.folds import split_fold
from onlstm_capsule.corpora.loading import load_corpus
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.scoring.report import build_report


def unlearnt_sets(data: Path) -> dict[str, list[Example]]:
    settings = load_recipe("haspeede2-adapter", ["data.score_test=false"]).data
    corpus = load_corpus(settings, data)
    training, validation = split_fold(corpus, settings, 1)
    learnt = {row.group for row in training + corpus.added_to_folds}

    def unlearnt(name: str, *splits: str) -> list[Example]:
        rows = (read_split(load_spec(name), s, data, Meanings.of_task(corpus.task)) for s in splits)
        return [row for split in rows for row in split if row.group not in learnt]

    return {
        "Fold": validation,
        "Facebook": unlearnt(FACEBOOK, "train"),
        "MuLTa": unlearnt("multa", "train", "dev"),
    }


def score(model: Classifier, rows: list[Example]) -> float:
    given = model.target().decisions(model.probabilities([row.text for row in rows]))
    return build_report([row.label for row in rows], given, model.task).score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()

    sets = unlearnt_sets(arguments.data)
    print("| Model |", *(f"{name}, {len(rows):,} |" for name, rows in sets.items()), "Mean |")
    for name in arguments.models:
        model = Classifier.load(name)
        scores = [score(model, rows) for rows in sets.values()]
        print(f"| {name} |", *(f"{cell:.3f} |" for cell in (*scores, np.mean(scores))), flush=True)


if __name__ == "__main__":
    main()
