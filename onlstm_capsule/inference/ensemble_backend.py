"""Scoring with the mean of several models' logits."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from modeling_onlstm_capsule.batches import Window
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.backend import Backend, ScoredBatch
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.models.records import Blend

# Every member reads the last one's tokens, so they must agree on words. They may differ on layout,
# since a full stop in the place of a line break is nothing new to a model.
_PROBE = ["Perché NON ve ne andate?! @anna 1d10t1 🙄 https://example.org &amp; #via"]
# The larger ready models learnt these and the small one did not, but all three share one policy.
# Stored ensembles rely on these names, so none may be removed.
_NO_NEW_POLICY = ("measuring-hate-speech", "toxic-spans", "wikinews")


class EnsembleBackend(Backend):
    """Its logits are the mean of its members' calibrated logits, over its own temperature.

    With a margin, a window that the first member plainly clears keeps that member's logits. The
    last member cuts the texts into windows, and lends its thresholds if the blend has none.
    """

    def __init__(self, members: Sequence[Backend], blend: Blend, names: Sequence[str]) -> None:
        _check_members(members, names, blend)
        self._members, self.blend, last = list(members), blend, members[-1]
        corpora = [name for member in members for name in member.config.get("trained_on", ())]
        config = {**last.config, "calibration_temperature": 1.0}
        if corpora:
            config["trained_on"] = list(dict.fromkeys(corpora))
        if blend.thresholds is not None:
            config["label_thresholds"] = blend.thresholds
        super().__init__(config, last.window_length)

    @property
    def members(self) -> Sequence[Backend]:
        return self._members

    def source_digest(self, scorer: Scorer) -> str:
        digests = [member.source_digest(member.scorer) for member in self.members]
        return hashlib.sha256(repr((digests, self.blend.model_dump())).encode()).hexdigest()

    def fingerprint(self) -> list[float]:
        numbers = [number for member in self.members for number in member.fingerprint()]
        margin = self.blend.margin
        return [*numbers, self.blend.temperature, *([] if margin is None else [margin])]

    def without_margin(self) -> Backend:
        steady = copy.copy(self)
        steady.blend = self.blend.model_copy(update={"margin": None})
        return steady

    def share_cores(self) -> None:
        for member in self.members:
            member.share_cores()

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        return self.members[-1].token_ids(texts)

    def token_pieces(self, ids: list[int]) -> list[str]:
        return self.members[-1].token_pieces(ids)

    def token_offsets(self, text: str) -> list[tuple[int, int]]:
        return self.members[-1].token_offsets(text)

    def _score(self, windows: Sequence[Window], rule: FlagRule) -> Iterator[ScoredBatch]:
        first, *middle, last = self.members
        sums: dict[Window, NDArray] = {}
        for batch, logits in _calibrated(first, windows, rule):
            unsure = is_unsure(logits, rule, self.blend.margin)
            sums.update(zip(compress(batch, unsure), logits[unsure], strict=True))
            yield list(compress(batch, ~unsure)), logits[~unsure]
        for member in middle:
            for batch, logits in _calibrated(member, list(sums), rule):
                sums.update((w, sums[w] + row) for w, row in zip(batch, logits, strict=True))
        for batch, logits in _calibrated(last, list(sums), rule):
            total = logits + [sums[window] for window in batch]
            yield batch, total / (len(self.members) * self.blend.temperature)


def is_unsure(logits: NDArray, rule: FlagRule, margin: float | None) -> NDArray[np.bool_]:
    """Tell which rows of logits come within `margin`, in log-odds, of a threshold in force."""
    if margin is None:
        return np.ones(len(logits), dtype=bool)
    scores = rule.scorer.activate(logits)[:, rule.harmful]
    if not rule.task.multi_label:
        scores = scores.sum(axis=1, keepdims=True)
    thresholds = np.array(list(rule.thresholds.values()))
    lowered = thresholds / (thresholds + (1 - thresholds) * np.exp(margin))
    return np.asarray((scores >= lowered).any(axis=1))


def _calibrated(
    member: Backend, windows: Sequence[Window], rule: FlagRule
) -> Iterator[ScoredBatch]:
    for batch, logits in member.score(windows, rule):
        yield batch, logits / member.scorer.calibration_temperature


def _check_members(members: Sequence[Backend], names: Sequence[str], blend: Blend) -> None:
    last = members[-1]
    for member, name in zip(members[:-1], names, strict=False):
        if member.task != last.task:
            raise InputError(
                f"{name} has the labels {', '.join(member.labels)}, "
                f"and {names[-1]} has {', '.join(last.labels)}."
            )
        is_shorter = member.window_length < last.window_length
        if is_shorter or member.token_ids(_PROBE) != last.token_ids(_PROBE):
            raise InputError(
                f"{name} must have the vocabulary, text rules and max_length of {names[-1]}."
            )
    if unknown := [label for label in blend.thresholds or () if label not in last.labels]:
        raise InputError(f"The ensemble has a threshold for {unknown[0]}, which its members lack.")
    # A student is credited with all that its teacher learnt.
    learnt = {*members[0].config.get("trained_on", ()), *_NO_NEW_POLICY}
    unlearnt = [name for name in last.config.get("trained_on", ()) if name not in learnt]
    if blend.margin is not None and unlearnt:
        raise InputError(
            f"{names[-1]} learnt from {unlearnt[0]} data and {names[0]} did not, so the first "
            "would clear what the second learnt to flag. Adapt or train both on that data."
        )
