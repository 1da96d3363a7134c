"""Score a multi-label model on the Italian sets that `moderation` never learnt.

python benchmarks/moderation.py moderation --data corpora [--rows N] [--test] [--output FILE]
"""

import argparse
import json
import random
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from onlstm_capsule import Classifier
from onlstm_capsule.auditing.audit import audit
from onlstm_capsule.auditing.cases import read_cases
from onlstm_capsule.auditing.figures import score_slice
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.disguises import disguised
from onlstm_capsule.corpora.examples import label_table
from onlstm_capsule.corpora.meanings import Meanings
from onlstm_capsule.corpora.reading import locate, read_split
from onlstm_capsule.scoring.official import percentile_interval

BOOTSTRAP_SAMPLES = 500
DISGUISES_EACH = 4
# Each set's label, and its splits by corpus.
VALIDATION = {
    "jigsaw": ("toxicity", [("jigsaw-italian", "validation")]),
    "multa": ("hate", [("multa", "train"), ("multa", "dev")]),
    "haspeede2": ("hate", [("haspeede2", "train")]),
    "ami": ("misogyny", [("ami", "train")]),
}
TEST = {
    "tweets": ("hate", [("haspeede2", "tweets")]),
    "news": ("hate", [("haspeede2", "news")]),
    "ami": ("misogyny", [("ami", "ami")]),
}
PLAIN = [("wikinews", "validation"), ("common-voice", "validation")]


def score(
    classifier: Classifier, splits: list[tuple[str, str]], data: Path, most: int | None
) -> tuple[NDArray, NDArray, NDArray]:
    """The gold labels, the scores and the labels given, each as `(rows, labels)`."""
    meanings = Meanings(classifier.task)
    rows = [row for name, s in splits for row in read_split(load_spec(name), s, data, meanings)]
    rows = random.Random(0).sample(rows, min(most or len(rows), len(rows)))
    scores = classifier.probabilities([row.text for row in rows])
    return label_table(rows, classifier.task), scores, classifier.target().decisions(scores)


def figures(gold: NDArray, scores: NDArray, given: NDArray) -> dict[str, Any]:
    draws = np.random.default_rng(0).integers(len(gold), size=(BOOTSTRAP_SAMPLES, len(gold)))
    aucs = np.array([roc_auc_score(gold[rows], scores[rows]) for rows in draws])
    return {
        "rows": len(gold),
        "auc": roc_auc_score(gold, scores),
        "auc_interval": percentile_interval(aucs),
        **asdict(score_slice(gold == 1, given == 1)),
    }


def disguise_shifts(classifier: Classifier, data: Path) -> dict[str, Any]:
    """How far the flag score of an abusive sentence moves under a disguise that no rule undoes."""
    rows = read_split(load_spec("written-italian"), "validation", data, Meanings(classifier.task))
    texts, generator = [row.text for row in rows if row.label_indices], random.Random(0)
    pairs = [(text, disguised(text, generator)) for text in texts for _ in range(DISGUISES_EACH)]
    plain, changed = (classifier.probabilities(own).max(axis=1) for own in zip(*pairs, strict=True))
    shifts = np.abs(plain - changed)
    return {
        "pairs": len(pairs),
        "mean_shift": shifts.mean(),
        "within_0.05": (shifts <= 0.05).mean(),
        "over_0.8": {"plain": (plain > 0.8).mean(), "disguised": (changed > 0.8).mean()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, help="A random sample of each set, to try an idea.")
    parser.add_argument("--test", action="store_true", help="The EVALITA test sets instead.")
    parser.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    classifier = Classifier.load(arguments.model)
    results: dict[str, Any] = {}

    def report(name: str, result: dict[str, Any]) -> None:
        results[name] = result
        print(name, json.dumps(result), flush=True)

    if not arguments.test:
        spec = load_spec("hatecheck")
        cases = audit(classifier, read_cases(locate(spec, spec.file, arguments.data)), "hate")
        groups = {name: group.macro_f1 for name, group in cases.groups.items()}
        report("hatecheck", asdict(cases.everything.overall) | {"groups": groups})
    for name, (label, splits) in (TEST if arguments.test else VALIDATION).items():
        tables = score(classifier, splits, arguments.data, arguments.rows)
        report(name, figures(*(table[:, classifier.labels.index(label)] for table in tables)))
    if not arguments.test:
        *_, given = score(classifier, PLAIN, arguments.data, arguments.rows)
        by_label = dict(zip(classifier.labels, given.mean(axis=0), strict=True))
        report("plain", {"rows": len(given), "flagged": given.any(axis=1).mean(), **by_label})
        report("disguises", disguise_shifts(classifier, arguments.data))
    if arguments.output:
        arguments.output.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
