"""A scored row as `predict` writes it: nested for JSONL, and flat for tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from onlstm_capsule.bulk.preflight import Preflight
from onlstm_capsule.bulk.repeats import RecentLogits
from onlstm_capsule.inference.explanation import MarkedWord
from onlstm_capsule.tables.cells import to_json
from onlstm_capsule.tables.columns import column_key
from onlstm_capsule.tables.rows import Row
from onlstm_capsule.tables.writers import Column

if TYPE_CHECKING:
    from onlstm_capsule.inference.classifier import Classifier, OnProgress


class ResultFormat:
    """The id, the input's other columns, then the results. A name that clashes gains `input_`."""

    def __init__(
        self, classifier: "Classifier", explain: bool, preflight: Preflight, flat: bool
    ) -> None:
        self.classifier, self.explain, self.flat = classifier, explain, flat
        self.rule = classifier.rule
        self.recent = RecentLogits(classifier)
        example = self._results([0.0] * len(classifier.labels), [0], False, [])
        taken = {"id", *map(column_key, example)}
        given = set(map(column_key, preflight.columns))
        self.names = {}
        for name in preflight.columns:
            new = name
            while column_key(new) in taken or (new != name and column_key(new) in given):
                new = f"input_{new}"
            self.names[name] = new
        self.columns = {
            "id": preflight.ids,
            **{self.names[name]: column for name, column in preflight.columns.items()},
            **{name: Column({type(value)}) for name, value in example.items()},
        }

    def score(self, rows: Sequence[Row], on_progress: "OnProgress") -> Iterator[dict[str, Any]]:
        """Score rows, and yield the record that is written for each."""
        classifier, explain = self.classifier, self.explain
        texts = [row.text for row in rows]
        all_logits = self.recent.window_logits(texts, (lambda _: None) if explain else on_progress)
        for row, logits in zip(rows, all_logits, strict=True):
            scores = classifier.scorer.scores(logits)
            labels = self.rule.decide(scores)
            flagged = any(index in self.rule.indices for index in labels)
            words = []
            if explain:
                words = classifier.marked_words(row.text, logits, labels[0]) if labels else []
                on_progress(1)
            carried = {self.names[n]: cell for n, cell in row.cells.items() if n in self.names}
            yield {
                "id": row.id,
                **carried,
                **self._results(scores.tolist(), labels, flagged, words),
            }

    def _results(
        self, scores: list[float], labels: list[int], flagged: bool, words: list[MarkedWord]
    ) -> dict[str, Any]:
        names = [self.classifier.labels[index] for index in labels]
        results: dict[str, Any] = {"label": names[0] if names else None}
        if self.rule.task.multi_label:
            results["labels"] = "|".join(names) if self.flat else names
        by_label = dict(zip(self.classifier.labels, scores, strict=True))
        results |= (
            {f"score_{k}": v for k, v in by_label.items()} if self.flat else {"scores": by_label}
        )
        if self.classifier.overrides.positive or self.rule.is_cut:
            results["flagged"] = flagged
        if self.explain:
            explanation = [asdict(word) for word in words]
            if self.flat:
                results["marked_words"] = ", ".join(word.word for word in words)
            results["explanation"] = to_json(explanation, False) if self.flat else explanation
        return results
