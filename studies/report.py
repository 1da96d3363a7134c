"""Rewrite the tables of docs/reproduction.md from the evidence beside this file.

python -m studies.report --data corpora
"""

import argparse
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.experiments.arms import Arm, read_arms
from onlstm_capsule.experiments.comparison import SeedNoise, arm_result, difference, seed_noise
from onlstm_capsule.files import read_json
from onlstm_capsule.models.evidence import METRICS_FILE
from studies import claims

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "reproduction.md"
CARDS = HERE.parent / "model_cards"
STUDIES = ("headline", "ablations", "heads")
SETS = {"validation": "Validation", "tweets": "Tweets", "news": "Headlines", "ami": "AMI test"}
NOT_RUN = "not run"
# The ablations with several seeds.
REPEATED = ("ami-capsule", "ami-stock")

Cells = Sequence[str]


class Tables:
    def __init__(self, evidence: Path, data: Path) -> None:
        self.arms: dict[str, Arm] = {}
        for study in STUDIES:
            planned = dict.fromkeys(run.arm for run in load_study(HERE / f"{study}.yaml"))
            # The two headline runs keep their evidence beside their cards.
            parent = CARDS if study == "headline" else evidence / study
            folders = [parent / arm for arm in planned]
            begun = [folder for folder in folders if any(folder.rglob(METRICS_FILE))]
            self.arms |= {arm.name: arm for arm in read_arms(begun, data)}

    def render(self) -> dict[str, str]:
        judged = "Set", "Paper", "Ours", "Difference", "Texts", "Texts and seeds", "Verdict"
        spread = "Set", "Paper", "Mean", "Standard deviation", "Range", "Best fold on validation"
        return {
            "folds": _table(spread, self._folds()),
            "headline": _table(("Set", "Paper", "Ours", "95% interval", "Gap"), self._headline()),
            "paper": _table(("Table", *judged), map(self._judge, claims.PAPER_CLAIMS)),
            "data": _table(("Claim", *judged), map(self._judge, claims.DATA_CLAIMS)),
            "stock": _table(("Claim", *judged), map(self._judge, claims.STOCK_CLAIMS)),
            "adapters": _table(("Claim", *judged), map(self._judge, claims.ADAPTER_CLAIMS)),
        }

    def _borrowed_noise(self, set_name: str) -> SeedNoise | None:
        """For arms with one seed. AMI's test set stands for every test set."""
        repeated = [self.arms[name] for name in REPEATED if name in self.arms]
        return seed_noise(repeated, "validation" if set_name == "validation" else "ami")

    def _headline(self) -> Iterator[Cells]:
        for headline in claims.HEADLINES:
            known = SETS[headline.scored_on], f"{headline.paper:.4f}"
            ours = arm_result(self.arms[headline.arm], headline.scored_on)
            gap = ours.score - headline.paper
            yield *known, f"{ours.score:.4f}", _span(ours.interval), f"{gap:+.3f}"

    def _folds(self) -> Iterator[Cells]:
        for headline, metrics in headline_runs():
            spread = metrics["scores"][headline.scored_on]
            scores = spread["folds"]
            figures = headline.paper, spread["score"], spread["standard_deviation"]
            yield (
                SETS[headline.scored_on],
                *(f"{figure:.4f}" for figure in figures),
                _span((min(scores), max(scores))),
                f"{scores[metrics['best_fold'] - 1]:.4f}",
            )

    def _judge(self, claim: claims.Claim) -> Cells:
        name = claim.scored_on
        known = claim.title, SETS[name], " vs ".join(map(str, claim.paper or ()))
        if not {claim.better, claim.worse} <= self.arms.keys():
            return *known, "", "", "", "", NOT_RUN
        better, worse = self.arms[claim.better], self.arms[claim.worse]
        ours = " vs ".join(f"{arm_result(arm, name).score:.3f}" for arm in (better, worse))
        has_own = min(len(better.runs), len(worse.runs)) > 1
        noise = seed_noise([better, worse], name) if has_own else self._borrowed_noise(name)
        gap = difference(better, worse, name, noise)
        measured = *known, ours, f"{gap.value:+.3f}", _span(gap.interval, "+")
        if (wide := gap.interval_with_seeds) is None:
            return *measured, "", "needs more seeds"
        return *measured, _span(wide, "+"), f"**{claim.verdict(wide)}**"


def headline_runs() -> list[tuple[claims.Headline, dict[str, Any]]]:
    """Give each headline result, with the metrics of its run of all folds."""
    return [(line, read_json(CARDS / line.arm / METRICS_FILE)) for line in claims.HEADLINES]


def _span(interval: tuple[float, float], sign: str = "") -> str:
    return " to ".join(f"{end:{sign}.3f}" for end in interval)


def _table(header: Cells, rows: Iterable[Cells]) -> str:
    """A column with nothing in it is left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    lines = ["| " + " | ".join(cells) + " |" for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def updated_page(data: Path, evidence: Path = HERE / "evidence") -> str:
    tables = Tables(evidence, data).render()
    return re.sub(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the organisers' folder")
    PAGE.write_text(updated_page(parser.parse_args().data), encoding="utf-8")
