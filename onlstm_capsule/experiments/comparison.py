"""How far apart arms score, and how much of that is the luck of the texts and the seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from onlstm_capsule.errors import InputError
from onlstm_capsule.experiments.arms import Arm
from onlstm_capsule.scoring.bootstrap import percentile_interval
from onlstm_capsule.scoring.paired import resampled_scores

Interval = tuple[float, float]


@dataclass(frozen=True)
class SeedNoise:
    """The standard deviation of a score between seeds, pooled over arms."""

    standard_deviation: float
    degrees_of_freedom: int


@dataclass(frozen=True)
class Difference:
    """An arm's score less the baseline's. Both intervals are at 95%."""

    value: float
    interval: Interval
    interval_with_seeds: Interval | None


@dataclass(frozen=True)
class ArmResult:
    """One arm's result on one set.

    `score` is the mean of `scores`, which has one for each seed.

    There is no `difference` for the baseline, or where the two were scored on other rows.
    """

    name: str
    rows: int
    scores: list[float]
    score: float
    interval: Interval
    difference: Difference | None


@dataclass(frozen=True)
class SetComparison:
    """Every arm's result on one set, and how much seeds alone move a score."""

    seed_noise: SeedNoise | None
    arms: list[ArmResult]


def compare(arms: Sequence[Arm]) -> dict[str, SetComparison]:
    """Compare each arm with the first, on each set that the first was scored on.

    Args:
        arms: What `read_arms` gave.

    Example:
        ```python
        for arm in compare(arms)["validation"].arms:
            print(arm.name, arm.score, arm.interval)
        ```
    """
    baseline = arms[0]
    for arm in arms:
        if arm.task != baseline.task:
            raise InputError(f"{arm.name} and {baseline.name} have different labels.")
    comparisons = {}
    for name in baseline.runs[0].sets:
        scored = [arm for arm in arms if all(name in run.sets for run in arm.runs)]
        if scored and scored[0] is baseline:
            noise = seed_noise(scored, name)
            results = [arm_result(arm, name, baseline, noise) for arm in scored]
            comparisons[name] = SetComparison(noise, results)
    return comparisons


def seed_noise(arms: Sequence[Arm], set_name: str) -> SeedNoise | None:
    """Estimate how much a seed moves the score, from the arms that have several runs."""
    repeated = [_scores(arm, set_name) for arm in arms if len(arm.runs) > 1]
    if not (freedom := sum(len(scores) - 1 for scores in repeated)):
        return None
    squares = sum(statistics.variance(scores) * (len(scores) - 1) for scores in repeated)
    return SeedNoise(math.sqrt(squares / freedom), freedom)


def arm_result(
    arm: Arm, set_name: str, baseline: Arm | None = None, noise: SeedNoise | None = None
) -> ArmResult:
    """Sum up one arm on one set, with its difference from the baseline."""
    scores, examples = _scores(arm, set_name), arm.runs[0].sets[set_name].examples
    paired = None
    if baseline and baseline is not arm and baseline.runs[0].sets[set_name].examples == examples:
        paired = difference(arm, baseline, set_name, noise)
    interval = percentile_interval(_draws([arm], set_name)[0])
    return ArmResult(arm.name, len(examples), scores, statistics.fmean(scores), interval, paired)


def difference(arm: Arm, baseline: Arm, set_name: str, noise: SeedNoise | None) -> Difference:
    """Measure an arm's lead over the baseline, with an interval for rows and seeds."""
    value = statistics.fmean(_scores(arm, set_name)) - statistics.fmean(_scores(baseline, set_name))
    draws = np.subtract(*_draws([arm, baseline], set_name))
    if noise is None:
        return Difference(value, percentile_interval(draws), None)
    # Student's t, since a few seeds give only a rough standard deviation.
    quantiles = (np.arange(len(draws)) + 0.5) / len(draws)
    spread = noise.standard_deviation * math.sqrt(1 / len(arm.runs) + 1 / len(baseline.runs))
    luck = spread * stats.t.ppf(quantiles, noise.degrees_of_freedom)
    return Difference(value, percentile_interval(draws), percentile_interval(draws + luck))


def _scores(arm: Arm, set_name: str) -> list[float]:
    return [run.sets[set_name].score for run in arm.runs]


def _draws(arms: Sequence[Arm], set_name: str) -> list[NDArray]:
    """Each arm's mean score in each draw of the rows."""
    sets = [run.sets[set_name] for arm in arms for run in arm.runs]
    if any(scored.examples != sets[0].examples for scored in sets):
        names = " and ".join(arm.name for arm in arms)
        raise InputError(f"The runs of {names} were scored on different {set_name} rows.")
    gold = [example.label for example in sets[0].examples]
    scores = resampled_scores(gold, [scored.predicted for scored in sets], arms[0].task)
    ends = np.cumsum([len(arm.runs) for arm in arms])
    return [draws.mean(axis=0) for draws in np.split(scores, ends[:-1])]
