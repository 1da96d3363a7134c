"""Learning a site's labels, and writing the result only if it is no worse."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlstm_capsule.adapting import judging
from onlstm_capsule.adapting.bundled import BundledChecks, anchor_texts
from onlstm_capsule.adapting.features import extract, own_scores
from onlstm_capsule.adapting.judging import LabelResult
from onlstm_capsule.adapting.policy import (
    Policy,
    fit_policies,
    folds,
    out_of_fold_scores,
    policy_scores,
)
from onlstm_capsule.adapting.saving import save_adapted
from onlstm_capsule.adapting.site_labels import read_site_labels
from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json
from onlstm_capsule.inference.classifier import Classifier, load_with_file_neutral
from onlstm_capsule.labels.flagging import FlagRule, Overrides
from onlstm_capsule.labels.matrix import LabelMatrix
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.models.model import Model
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.trained_texts import digests, read_digests, write_digests
from onlstm_capsule.models.writing import OwnFolder
from onlstm_capsule.tables.columns import ReadOptions

logger = logging.getLogger(__name__)

RECORD_FILE = "adapt.json"
FEWEST_TO_TUNE = 2000
# In average precision on the held-out rows.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Candidate:
    """An adapted model: `policies` on top of `source`, with its scores of the `held` rows."""

    source: Model
    policies: list[Policy] | None
    labels: list[str]
    held: NDArray
    after: NDArray
    checks: NDArray


def adapt(
    model: str | Path,
    files: Sequence[str | Path],
    output: str | Path,
    options: ReadOptions | None = None,
    reader: LabelReader | None = None,
    overwrite: bool = False,
    overrides: Overrides | None = None,
) -> dict[str, LabelResult]:
    """Learn the labels in `files`, and write a model of the same kind as `model`.

    The thresholds of `overrides` are stored in the place of the fitted ones. Without files, they
    are all that changes.
    """
    for member in (source := resolve(model)).members:
        member.in_pytorch("Adapt the model that it was made from.")
    folder = OwnFolder(Path(output), RECORD_FILE, "an adapted model", source, overwrite)
    reader, overrides = reader or LabelReader(), overrides or Overrides()
    start = load_with_file_neutral(source, reader.neutral)
    checks = BundledChecks(source, start, _record_of(source))
    record = {"start": f"{source.short_name}@{start.digest}", "original": checks.original}
    if not files:
        if not overrides.sets_thresholds:
            raise InputError("Give labelled files to learn from, or a --threshold to store.")
        chosen = _overridden(start, start.labels, start.rule.thresholds, overrides)
        with folder.writing(record | {"trained": "nothing", "labels": {}}) as staging:
            save_adapted(source, start, None, chosen, staging, has_learnt=False)
            if read_digests(source) is not None:
                write_digests(staging, [], [source])
        return {}
    decisions = read_site_labels(files, start, options or ReadOptions(), reader)
    # Now, so that a misspelt label does not wait for the fit.
    _overridden(start, [*dict.fromkeys([*start.labels, *decisions.labels])], {}, overrides)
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
        learning = _Learning(source, start, decisions, checks)
        best, results, thresholds = learning.best(Path(scratch))
        thresholds = _overridden(start, best.labels, thresholds, overrides)
        results = {k: replace(result, threshold=thresholds[k]) for k, result in results.items()}
        record |= {
            "trained": "the last layer" if best.policies else "the adapter",
            "labels": {label: asdict(result) for label, result in results.items()},
        }
        with folder.writing(record) as staging:
            save_adapted(best.source, start, best.policies, thresholds, staging)
            write_digests(staging, texts, [source])
    return results


def _record_of(model: Model) -> dict[str, Any]:
    path = model.folder and model.folder / RECORD_FILE
    return read_json(path) if path and path.is_file() else {}


def _rule_of(
    start: Classifier,
    labels: Sequence[str],
    thresholds: Mapping[str, float],
    overrides: Overrides | None = None,
) -> FlagRule:
    """The rule of the adapted model. Its neutral class, if it has one, has no threshold."""
    scorer = replace(start.scorer, thresholds=tuple(thresholds.get(label, 0.0) for label in labels))
    return FlagRule.choose(task_for(labels, start.task.multi_label), scorer, overrides)


def _overridden(
    start: Classifier, labels: Sequence[str], thresholds: Mapping[str, float], overrides: Overrides
) -> dict[str, float]:
    return _rule_of(start, labels, thresholds, overrides).thresholds


class _Learning:
    def __init__(
        self, source: Model, start: Classifier, decisions: LabelMatrix, bundled: BundledChecks
    ) -> None:
        self.source, self.start, self.decisions = source, start, decisions
        self.bundled, self.anchor_texts = bundled, anchor_texts()
        parts = [row.text for row in decisions.rows], self.anchor_texts, bundled.texts
        self.features, self.anchors, self.checks = (extract(start, part) for part in parts)
        self.before = own_scores(self.features, start)

    def best(self, scratch: Path) -> tuple[Candidate, dict[str, LabelResult], dict[str, float]]:
        """The first that is no worse than the starting model, with its figures and thresholds."""
        frozen = self._frozen()
        for candidate in (*self._tuned_if_better(frozen, scratch), frozen):
            held, before = self.decisions.only(candidate.held), self.before[candidate.held]
            results = judging.judge(self.start.rule, held, before, candidate.after)
            thresholds = self.start.rule.thresholds | {k: v.threshold for k, v in results.items()}
            fault = judging.fault(self.start.rule, held, before, candidate.after, results)
            if not (fault := fault or self._bundled_fault(candidate, thresholds)):
                return candidate, results, thresholds
        raise InputError(
            f"The adapted model would be worse, so nothing was written: {fault}. "
            "Look for wrong labels with review --doubtful, or add rows that were drawn at random."
        )

    def _frozen(self) -> Candidate:
        arguments = self.start, self.features, self.decisions, self.anchors
        policies, after = fit_policies(*arguments), out_of_fold_scores(*arguments)
        checks, every = policy_scores(policies, self.checks, self.start), np.arange(len(after))
        return Candidate(self.source, policies, policies[0].labels, every, after, checks)

    def _tuned_if_better(self, frozen: Candidate, folder: Path) -> list[Candidate]:
        """Both have learnt the same four folds, and are judged on the fifth."""
        learnt, held = next(folds(self.decisions))
        judged = self.decisions.only(held)
        theirs = judging.verdict_precision(judged, frozen.after[held])
        single = None if self.source.blend else self.source.in_pytorch("")
        can_tune = self.start.task.multi_label and single and single.adapter_settings()
        if len(self.before) < FEWEST_TO_TUNE or not can_tune or theirs is None:
            return []
        from onlstm_capsule.adapting.tuning import lessons_of, tune

        logger.info("With so many rows, training the adapter itself is tried as well.")
        rows = self.decisions.only(learnt)
        texts = [*(row.text for row in rows.rows), *self.anchor_texts]
        earlier = np.r_[self.before[learnt], own_scores(self.anchors, self.start)]
        tune(
            self.source.in_pytorch(""),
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
        source, checks = resolve(folder), tuned.probabilities(self.bundled.texts)
        return [Candidate(source, None, frozen.labels, held, after, checks)]

    def _bundled_fault(self, candidate: Candidate, thresholds: dict[str, float]) -> str | None:
        adapted = _rule_of(self.start, candidate.labels, thresholds)
        return self.bundled.fault(adapted.flags(candidate.checks))
