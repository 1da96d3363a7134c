"""Measure `adapt` and `review` on MuLTa, with a new split of its rows for each seed.

python benchmarks/adapting.py moderation --data corpora
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from onlstm_capsule.adapting import choosing
from onlstm_capsule.adapting.features import Features, extract
from onlstm_capsule.adapting.policy import Policy, fit_policy, out_of_fold_scores
from onlstm_capsule.configuration.corpus_spec import load_spec
from onlstm_capsule.corpora.examples import label_table
from onlstm_capsule.corpora.reading import read_split
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.decisions import Decisions
from onlstm_capsule.labels.meanings import Meanings
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.tables.rows import Row

LABEL, SEEDS, HELD_OUT = "hate", 10, 500
ROUNDS, ROWS_PER_ROUND, FLIPPED_SHARE = 4, 50, 0.05


@dataclass(frozen=True)
class Site:
    classifier: TorchClassifier
    texts: Sequence[str]
    truth: NDArray
    features: Features

    def split(self, seed: int) -> list[NDArray]:
        """The rows that are held out, and the pool in a random order."""
        return np.split(np.random.default_rng(seed).permutation(len(self.truth)), [HELD_OUT])

    def learn(self, rows: NDArray, label: str = LABEL) -> Policy:
        if not len(rows):
            return fit_policy(self.classifier, self.features, [], np.empty((0, 0)))
        features, table = self.features.only(rows), self.truth[rows, None]
        return fit_policy(self.classifier, features, [label], table)

    def auc(self, policy: Policy, rows: NDArray, label: str = LABEL) -> float:
        scores = policy.scores(self.features.only(rows))[:, policy.labels.index(label)]
        return roc_auc_score(self.truth[rows], scores)


def adapted(site: Site, seed: int, count: int, label: str = LABEL) -> float:
    held, pool = site.split(seed)
    return site.auc(site.learn(pool[:count], label), held, label)


def reviewed(site: Site, seed: int) -> list[float]:
    """The AUC after each round of labelling what `review --next` gives, and adapting."""
    held, pool = site.split(seed)
    policy, aucs = site.learn(labelled := pool[:0]), []
    for _ in range(ROUNDS):
        texts, features = [site.texts[i] for i in pool], site.features.only(pool)
        chosen = choosing.choose_next(texts, features, policy.scores(features), ROWS_PER_ROUND)
        labelled, pool = np.r_[labelled, pool[chosen]], np.delete(pool, chosen)
        aucs.append(site.auc(policy := site.learn(labelled), held))
    return aucs


def flips_found(site: Site, seed: int) -> list[float]:
    """The share of the flipped labels in a list as long as their number, and in one twice that."""
    count = round(FLIPPED_SHARE * len(site.truth))
    flipped = np.random.default_rng(seed).choice(len(site.truth), count, replace=False)
    table = site.truth[:, None].copy()
    table[flipped] = 1 - table[flipped]
    rows = [Row(index, text) for index, text in enumerate(site.texts)]
    scores = out_of_fold_scores(site.classifier, site.features, Decisions(rows, [LABEL], table))
    listed = [row for row, _, _ in choosing.choose_doubtful(table, scores, 2 * count)]
    return [np.isin(flipped, listed[:length]).mean() for length in (count, 2 * count)]


def over_seeds(measure: Callable[..., object], site: Site, *arguments: object) -> NDArray:
    return np.array([measure(site, seed, *arguments) for seed in range(SEEDS)])


def summary(values: NDArray) -> str:
    return f"{values.mean():.3f} ± {values.std(ddof=1) / len(values) ** 0.5:.3f}"


def report(site: Site) -> None:
    print("Means over the seeds, with their standard errors")
    print("The starting model:", summary(start := over_seeds(adapted, site, 0)))
    for count in (50, 400):
        aucs = over_seeds(adapted, site, count)
        print(f"{count} random rows: {summary(aucs)}, a gain of {summary(aucs - start)}")
        print(f"  as a new label: {summary(over_seeds(adapted, site, count, 'new'))}")
    for done, aucs in enumerate(over_seeds(reviewed, site).T, start=1):
        random = over_seeds(adapted, site, count := done * ROWS_PER_ROUND)
        print(f"{count} rows from --next: {summary(aucs)}; at random: {summary(random)}", end="")
        print(f"; a gain of {summary(aucs - random)}")
    print("Flipped labels found:", *map(summary, over_seeds(flips_found, site).T), sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    classifier = TorchClassifier.of(resolve(arguments.model).in_pytorch("Give the model itself."))
    spec, meanings = load_spec("multa"), Meanings(classifier.task)
    rows = [row for own in spec.splits for row in read_split(spec, own, arguments.data, meanings)]
    texts, start = [row.text for row in rows], time.perf_counter()
    features = extract(classifier, texts)
    print(f"Features of {len(texts):,} rows: {time.perf_counter() - start:.0f} s")
    truth = label_table(rows, classifier.task)[:, classifier.labels.index(LABEL)]
    report(Site(classifier, texts, truth.astype(float), features))


if __name__ == "__main__":
    main()
