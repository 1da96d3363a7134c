import os
import re
import shutil
import subprocess
import sys

import pytest

from onlstm_capsule.configuration.loading import load_recipe
from onlstm_capsule.configuration.schema import Recipe
from onlstm_capsule.configuration.study import load_study
from onlstm_capsule.files import read_json
from onlstm_capsule.training.run import train
from studies import claims, report
from tests.support import REAL_DATA, ROOT, needs_real_data


def planned(*studies):
    return {
        report.HERE / "evidence" / study / run.path: run
        for study in studies
        for run in load_study(report.HERE / f"{study}.yaml")
    }


@pytest.mark.parametrize(
    ("paper", "interval", "verdict"),
    [
        ((0.80, 0.75), (0.001, 0.02), "holds"),
        ((0.80, 0.75), (-0.01, 0.06), "within noise"),
        ((0.80, 0.75), (-0.01, 0.04), "does not hold"),
        (None, (-0.01, 0.01), "within noise"),
        (None, (-0.03, -0.01), "does not hold"),
    ],
)
def test_a_verdict_weighs_no_gain_against_the_papers(paper, interval, verdict):
    assert claims.Claim("", "a", "b", "tweets", paper).verdict(interval) == verdict


def test_the_claims_use_every_arm_and_no_other():
    judged = [*claims.PAPER_CLAIMS, *claims.DATA_CLAIMS, *claims.STOCK_CLAIMS]
    judged += claims.ADAPTER_CLAIMS
    named = {arm for claim in judged for arm in (claim.better, claim.worse)}
    arms = {run.arm for run in planned(*report.STUDIES).values()}
    assert named | {headline.arm for headline in claims.HEADLINES} == arms


def test_committed_evidence_is_of_the_runs_that_the_studies_ask_for():
    committed = list(report.HERE.glob("evidence/**/metrics.json"))
    runs = planned(*report.STUDIES, "candidates")
    recipes = {folder: run.recipe for folder, run in runs.items()}
    recipes |= {report.CARDS / run.arm: run.recipe for run in planned("headline").values()}
    committed += report.CARDS.glob("*-paper/metrics.json")
    for path in committed:
        assert Recipe.model_validate(read_json(path)["recipe"]) == recipes[path.parent]


def test_each_committed_fold_ran_its_recipe_unchanged_on_a_clean_commit():
    folds = list(report.CARDS.glob("*-paper/fold-*/metrics.json"))
    assert folds
    for path in folds:
        metrics = read_json(path)
        assert Recipe.model_validate(metrics["recipe"]) == load_recipe(path.parents[1].name)
        assert re.fullmatch("[0-9a-f]{40}", metrics["commit"])


def fetch_settings(encoder):
    """Gathering reads the encoder's settings, and the tests themselves run offline."""
    code = f"import huggingface_hub as h; h.snapshot_download({encoder!r}, allow_patterns='*.json')"
    subprocess.check_call([sys.executable, "-c", code], env=os.environ | {"HF_HUB_OFFLINE": "0"})


@needs_real_data
@pytest.mark.slow
def test_the_committed_folds_give_their_cards_figures_and_predictions(tmp_path):
    names = {headline.arm for headline in claims.HEADLINES}
    assert names
    for name in names:
        for fold in (card := report.CARDS / name).glob("fold-*"):
            shutil.copytree(fold, tmp_path / name / fold.name)
        fetch_settings((recipe := load_recipe(name)).model.backbone)
        gathered = train(recipe, tmp_path / name, REAL_DATA)
        assert gathered["scores"] == read_json(card / "metrics.json")["scores"]
        for committed in card.glob("predictions-*.tsv"):
            assert (tmp_path / name / committed.name).read_bytes() == committed.read_bytes()


@needs_real_data
def test_the_pages_tables_are_those_that_the_evidence_gives():
    assert report.updated_page(REAL_DATA) == report.PAGE.read_text(encoding="utf-8")


def test_the_manuals_example_is_a_valid_study(tmp_path):
    page = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
    (tmp_path / "heads.yaml").write_text(re.search("```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert len(load_study(tmp_path / "heads.yaml")) == 7
