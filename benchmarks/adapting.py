"""Measure `adapt` on real, model-labelled comments, with a new split of them for each seed.

python benchmarks/adapting.py moderation-small --data corpora
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from onlstm_capsule import Classifier
from onlstm_capsule.adapting import choosing
from onlstm_capsule.adapting.bundled import anchor_texts
from onlstm_capsule.adapting.features import extract, own_scores
from onlstm_capsule.adapting.policy import fit_policies, policy_scores
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.scoring.ready_checks import ABUSE, POLICY, ReadyChecks
from onlstm_capsule.tables.columns import DECIDED_AT
from onlstm_capsule.tables.reader import read_rows

SEEDS, HELD_OUT = 10, 2000
OTHER_REASONS_SHARE, REVIEWED, RANDOM = 0.15, 100, 2000

Table = tuple[Sequence[str], NDArray, Sequence[Sequence[object]]]


class Site:
    def __init__(self, classifier: Classifier, data: Path) -> None:
        self.classifier, benchmark = classifier, ReadyChecks(classifier, data)
        rows = benchmark.rows("sentipolc") + benchmark.rows("facebook-comments")
        self.texts = [row.text for row in rows]
        self.labels = [[POLICY.labels[index] for index in row.label_indices] for row in rows]
        self.is_abuse = np.array([not {*label}.isdisjoint(ABUSE) for label in self.labels])
        self.is_judged = np.array([label != ["profanity"] for label in self.labels])
        began = time.perf_counter()
        self.features = extract(classifier, self.texts)
        print(f"Features of {len(rows):,} rows: {time.perf_counter() - began:.0f} s")
        self.anchors = extract(classifier, anchor_texts())
        self.before = own_scores(self.features, classifier)

    def tables(self, pool: NDArray) -> Iterator[tuple[str, Table]]:
        """What the site would hand over in each of four cases."""
        is_held = self.classifier.rule.flags(self.before[pool])
        # Without a community, it would be read as a table of sure labels, and not as feedback.
        held, header = pool[is_held], ("community", DECIDED_AT, "toxicity")
        decided = [("", "", int(self.is_abuse[row])) for row in held]
        yield "Feedback on held comments", (header, held, decided)
        count = round(self.is_abuse[held].sum() * OTHER_REASONS_SHARE / (1 - OTHER_REASONS_SHARE))
        others = pool[~is_held & ~self.is_abuse[pool]][:count]
        decided = decided + [("", "", 1)] * len(others)
        yield "With rejections for other reasons", (header, np.r_[held, others], decided)
        texts, features = [self.texts[row] for row in pool], self.features[-1].only(pool)
        chosen = pool[choosing.choose_next(texts, features, self.before[pool], REVIEWED)]
        for name, rows in (("Reviewed rows", chosen), ("Random rows", pool[:RANDOM])):
            yield name, (["label"], rows, [["|".join(self.labels[row]) or "ok"] for row in rows])

    def read(self, table: Table) -> LabelMatrix:
        header, rows, cells = table
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "rows.csv")).open("w", encoding="utf-8", newline="") as file:
                lines = [
                    (row, self.texts[row], *cell) for row, cell in zip(rows, cells, strict=True)
                ]
                csv.writer(file).writerows([("id", "text", *header), *lines])
            return LabelReader().read([read_rows(path)], self.classifier.rule)

    def precision(self, scores: NDArray, rows: NDArray) -> float:
        columns = [i for i, label in enumerate(self.classifier.labels) if label in ABUSE]
        return average_precision_score(self.is_abuse[rows], scores[:, columns].max(axis=1))

    def changes(self, seed: int) -> Iterator[tuple[str, tuple[int, float, float]]]:
        """Before `adapt`'s own check, which could only keep the starting model instead."""
        held, pool = np.split(np.random.default_rng(seed).permutation(len(self.texts)), [HELD_OUT])
        held = held[self.is_judged[held]]
        before = self.precision(self.before[held], held)
        for name, table in self.tables(pool):
            decisions = self.read(table)
            learnt = [int(str(row.id)) for row in decisions.rows]
            seen, unseen = (
                [member.only(rows) for member in self.features] for rows in (learnt, [*held])
            )
            policies = fit_policies(self.classifier, seen, decisions, self.anchors)
            after = self.precision(policy_scores(policies, unseen, self.classifier), held)
            yield name, (len(decisions.rows), before, after)


def report(site: Site) -> None:
    seeds = [dict(site.changes(seed)) for seed in range(SEEDS)]
    for name in seeds[0]:
        rows, before, after = np.array([seed[name] for seed in seeds]).T
        print(
            f"{name}: {rows.mean():.0f} rows, average precision {before.mean():.3f} to "
            f"{after.mean():.3f}, and the worst seed {(after - before).min():+.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    report(Site(Classifier.load(arguments.model), arguments.data))


if __name__ == "__main__":
    main()
