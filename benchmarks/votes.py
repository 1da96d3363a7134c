"""Whether the vote of several runs beats their mean score, on their shared validation fold.

python benchmarks/votes.py studies/evidence/ablations/ami-capsule --data PATH_TO_CORPUS
"""

import argparse

import numpy as np

from onlstm_capsule.experiments.arms import read_arms
from onlstm_capsule.scoring.official import percentile_interval
from onlstm_capsule.scoring.paired import resampled_scores
from onlstm_capsule.scoring.report import build_report
from onlstm_capsule.tasks import SHARED_TASKS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arms", nargs="+")
    parser.add_argument("--data")
    arguments = parser.parse_args()

    arms = read_arms(arguments.arms, arguments.data)
    task = arms[0].task
    sets = [run.sets["validation"] for arm in arms for run in arm.runs]
    if len(sets) % 2 == 0 or len({s.examples for s in sets}) > 1 or task not in SHARED_TASKS:
        parser.error("give an odd number of runs on one split of HaSpeeDe 2 or AMI")
    gold = [example.label for example in sets[0].examples]
    predictions = [scored.predicted for scored in sets]
    # Each class is graver than the one before, so the median is each gold column's majority.
    vote = np.median(predictions, axis=0).astype(int).tolist()

    draws = resampled_scores(gold, [vote, *predictions], task)
    low, high = percentile_interval(draws[0] - draws[1:].mean(axis=0))
    alone = np.mean([scored.score for scored in sets])
    gain = build_report(gold, vote, task).score - alone
    print("| Runs | Mean score | Gain of the vote |")
    print(f"| {len(sets)} | {alone:.3f} | {gain:+.3f} ({low:+.3f} to {high:+.3f}) |")


if __name__ == "__main__":
    main()
