"""Learning a site's labels, and writing the result only if it is no worse."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.adapting import anchors, judging
from onlstm_capsule.adapting.features import Features, extract, load_for
from onlstm_capsule.adapting.judging import LabelResult
from onlstm_capsule.adapting.policy import Policy, fit_policy, folds, learnable, out_of_fold_scores
from onlstm_capsule.adapting.saving import save_adapted
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier
from onlstm_capsule.labels.decisions import Decisions, Reading, read_decisions
from onlstm_capsule.labels.target import Target
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models.model import TorchModel
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.trained_texts import digests, read_digests, write_digests
from onlstm_capsule.models.writing import OwnFolder

logger = logging.getLogger(__name__)

RECORD_FILE = "adapt.json"
FEWEST_TO_TUNE = 2000
# In average precision on the held-out rows.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Candidate:
    """`policy` goes on top of `source`. `after` is its score of each of the `held` rows."""

    source: TorchModel
    policy: Policy | None
    labels: list[str]
    held: NDArray
    after: NDArray
    checks: NDArray


def adapt(
    model: str | Path,
    files: Sequence[str | Path],
    output: str | Path,
    reading: Reading | None = None,
    overwrite: bool = False,
) -> dict[str, LabelResult]:
    """An adapter gives an adapter, and a checkpoint a checkpoint."""
    source = resolve(model).in_pytorch("Adapt the model that it was made from.")
    folder = OwnFolder(Path(output), RECORD_FILE, "an adapted model", source, overwrite)
    reading = reading or Reading()
    start = load_for(source, reading.labels.neutral)
    decisions, left_out = learnable(read_decisions(files, start.target, reading), start)
    for reason in left_out:
        logger.warning("%s It is not learnt.", reason)
    texts = [row.text for row in decisions.rows]
    if (learnt := read_digests(source)) is not None and (
        seen := np.isin(digests(texts), learnt).sum()
    ):
        logger.warning(
            "%s has already learnt %d of these rows, so both sides' figures are too high.",
            model,
            seen,
        )
    with tempfile.TemporaryDirectory() as scratch:
        learning = _Learning(source, start, decisions)
        best, results, thresholds = learning.best(Path(scratch))
        record = {
            "start": f"{source.short_name}@{start.digest}",
            "trained": "the last layer" if best.policy else "the adapter",
            "labels": {label: asdict(result) for label, result in results.items()},
        }
        with folder.writing(record) as staging:
            save_adapted(best.source, start, best.policy, thresholds, staging)
            write_digests(staging, texts, [source])
    return results


class _Learning:
    def __init__(self, source: TorchModel, start: Classifier, decisions: Decisions) -> None:
        self.source, self.start, self.decisions = source, start, decisions
        self.bundled = anchors.bundled()
        parts = [row.text for row in decisions.rows], self.bundled.anchors, self.bundled.checks
        self.features, self.anchors, self.checks = (extract(start, own) for own in parts)
        self.before = self.features.scores(start.scorer)

    def best(self, scratch: Path) -> tuple[Candidate, dict[str, LabelResult], dict[str, float]]:
        """The first that is no worse than the starting model, with its figures and thresholds."""
        frozen = self._frozen()
        for candidate in (*self._tuned_if_better(frozen, scratch), frozen):
            held, before = self.decisions.only(candidate.held), self.before[candidate.held]
            results = judging.judge(self.start.target, held, before, candidate.after)
            thresholds = self.start.target.thresholds | {k: v.threshold for k, v in results.items()}
            fault = judging.fault(self.start.target, held, before, candidate.after, results)
            if not (fault := fault or self._bundled_fault(candidate, thresholds)):
                return candidate, results, thresholds
        raise InputError(
            f"The adapted model would be worse, so nothing was written: {fault}. "
            "Look for wrong labels with review --doubtful, or add rows that were drawn at random."
        )

    def _frozen(self) -> Candidate:
        arguments: tuple[Classifier, Features, Decisions, Features]
        arguments = self.start, self.features, self.decisions, self.anchors
        policy, every = fit_policy(*arguments), np.arange(len(self.before))
        after = out_of_fold_scores(*arguments)
        return Candidate(
            self.source, policy, policy.labels, every, after, policy.scores(self.checks)
        )

    def _tuned_if_better(self, frozen: Candidate, folder: Path) -> list[Candidate]:
        """Both have learnt the same four folds, and are judged on the fifth."""
        learnt, held = next(folds(self.decisions))
        judged = self.decisions.only(held)
        theirs = judging.verdict_precision(judged, frozen.after[held])
        can_tune = self.start.task.multi_label and self.source.adapter_settings()
        if len(self.before) < FEWEST_TO_TUNE or not can_tune or theirs is None:
            return []
        from onlstm_capsule.adapting.tuning import lessons_of, tune

        logger.info("With so many rows, training the adapter itself is tried as well.")
        rows = self.decisions.only(learnt)
        texts = [*(row.text for row in rows.rows), *self.bundled.anchors]
        earlier = np.r_[self.before[learnt], self.anchors.scores(self.start.scorer)]
        tune(
            self.source,
            self.start,
            frozen.labels,
            lessons_of(texts, frozen.labels, earlier, rows),
            folder,
        )
        tuned = Classifier.load(folder, fp32=True)
        columns = [frozen.labels.index(label) for label in judged.labels]
        after = tuned.probabilities([row.text for row in judged.rows], progress=True)[:, columns]
        ours = judging.verdict_precision(judged, after) or 0.0
        logger.info("Held-out average precision: %.3f trained, and %.3f frozen.", ours, theirs)
        if ours < theirs + _LEAST_GAIN:
            return []
        source, checks = resolve(folder).in_pytorch(""), tuned.probabilities(self.bundled.checks)
        return [Candidate(source, None, frozen.labels, held, after, checks)]

    def _bundled_fault(self, candidate: Candidate, thresholds: dict[str, float]) -> str | None:
        start = self.start.target
        bars = tuple(thresholds.get(label, 0.0) for label in candidate.labels)
        task = task_for(candidate.labels, start.task.multi_label)
        adapted = Target.choose(task, replace(start.scorer, thresholds=bars))
        before = start.flags(self.checks.scores(self.start.scorer))
        return self.bundled.fault(before, adapted.flags(candidate.checks))
