"""Draw the pictures in docs/pictures. It needs Chromium, and `make tests/node_modules`.

python -m docs.tools.pictures --data corpora [NAME]...
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure
from playwright.sync_api import Page
from sklearn.metrics import precision_recall_curve

from onlstm_capsule import Classifier
from onlstm_capsule.exporting.export import export
from onlstm_capsule.models.evidence import model_scores
from onlstm_capsule.models.resolving import READY_MODELS
from onlstm_capsule.scoring.ready_checks import ABUSE, ReadyChecks
from studies.report import SETS, headline_runs
from tests.support import ROOT, browser_page, running_server, static_page

PICTURES = ROOT / "docs" / "pictures"
COMMENT = "Bell'articolo, ma chi lo critica è un idiota"
SENTENCE = "La nuova direttrice ha risolto il problema in due giorni"


def _architecture(file: str, steps: Sequence[tuple[str, str]]) -> None:
    """Each step is a layer's name and the shape of what it gives."""
    figure = Figure(figsize=(10, 2.4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.5, len(steps) - 0.5), ylim=(-1.1, 0.7))
    axes.axis("off")
    box = {"boxstyle": "round,pad=0.6", "facecolor": "#e4ecf5"}
    boxes = [
        axes.text(place, 0, f"{name}\n\n{shape}", ha="center", va="center", bbox=box)
        for place, (name, shape) in enumerate(steps)
    ]
    arrows = [(first, second, "arc3") for first, second in pairwise(boxes)]
    for first, second, path in [*arrows, (boxes[0], boxes[-1], "arc3,rad=0.22")]:
        ends = {"patchA": first.get_bbox_patch(), "patchB": second.get_bbox_patch()}
        style = {"arrowstyle": "->", "connectionstyle": path, **ends}
        axes.annotate("", second.get_position(), first.get_position(), arrowprops=style)
    axes.text((len(steps) - 1) / 2, -0.85, "the pooler output, 768", ha="center")
    figure.savefig(PICTURES / file, dpi=100)


def architectures(_: Path) -> None:
    last = ("Join, dropout, linear", "one logit a label")
    convolutions = ("Convolutions of 3, 4, 5", "3 x (L + size - 1) x 256")
    middle = [convolutions, ("k-max pooling, ReLU", "k x 768"), ("ON-LSTM", "last state, 128")]
    _architecture("cnn-onlstm.png", [("XLM-RoBERTa", "4 x L x 768"), *middle, last])
    middle = [("ON-LSTM", "L x 128"), ("Capsules, 4 rounds", "10 x 16")]
    _architecture("onlstm-capsule.png", [("XLM-RoBERTa", "L x 3072"), *middle, last])


def precision_and_recall(data: Path) -> None:
    figure = Figure(figsize=(6.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for name in READY_MODELS:
        checks = ReadyChecks(Classifier.load(name), data)
        texts, gold = checks.comments()
        scores, given = checks.judge(texts, ABUSE)
        precision, recall, _ = precision_recall_curve(gold, scores)
        (line,) = axes.plot(recall, precision, label=name, linewidth=1.2)
        axes.plot(given[gold].mean(), gold[given].mean(), "o", color=line.get_color())
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(title="A dot marks the stored thresholds", loc="lower left")
    figure.savefig(PICTURES / "precision-recall.png", dpi=100)


def folds(_: Path) -> None:
    results = headline_runs()
    figure = Figure(figsize=(6.5, 1.3 + 0.6 * len(results)), layout="constrained")
    axes = figure.subplots()
    for row, (headline, metrics) in enumerate(results):
        scores = metrics["scores"][headline.scored_on]["folds"]
        ensemble = model_scores(metrics)[headline.scored_on]["score"]
        marks = [
            *axes.plot(scores, [row] * len(scores), "o", color="C0", alpha=0.6),
            *axes.plot(ensemble, row, "D", color="C1", markersize=9, fillstyle="none"),
            *axes.plot(headline.paper, row, "|", color="black", markersize=22, markeredgewidth=2),
        ]
    axes.set_yticks(range(len(results)), [SETS[headline.scored_on] for headline, _ in results])
    axes.set(xlabel="Score on the test set", ylim=(len(results) - 0.5, -0.5))
    names = "One fold", "Their ensemble", "The paper"
    figure.legend(marks, names, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(PICTURES / "folds.png", dpi=100)


def pages(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export("moderation-small", folder, page=True)
        with static_page(Path(folder)) as page:
            _score_and_shoot(page, "static-page.png")
    with running_server("moderation") as (_, url), browser_page() as page:
        page.goto(url)
        _score_and_shoot(page, "server-page.png")


def _score_and_shoot(page: Page, file: str) -> None:
    page.set_viewport_size({"width": 760, "height": 600})
    page.get_by_label("Comment").fill(COMMENT)
    page.get_by_role("button", name="Score").click()
    page.locator("#result").wait_for()
    page.screenshot(path=PICTURES / file, full_page=True)


def report(_: Path) -> None:
    """On model-written sentences, since a report quotes its worst mistakes."""
    with tempfile.TemporaryDirectory() as folder, browser_page() as page:
        table = ROOT / "onlstm_capsule" / "scoring" / "ready_checks_data" / "sentences.csv"
        command = [sys.executable, "-m", "onlstm_capsule", "evaluate", "moderation", str(table)]
        command += ["--label-column", "expected", "--recall", "0.8", "--map", "not abuse=harmless"]
        command += ["--map", "any label=abuse", "--map", "profanity=abuse"]
        subprocess.run([*command, "--report", f"{folder}/a.html"], check=True)
        page.set_viewport_size({"width": 1000, "height": 1000})
        page.set_content(Path(folder, "a.html").read_text(encoding="utf-8"))
        page.screenshot(path=PICTURES / "report.png")


def tree(_: Path) -> None:
    example = runpy.run_path(str(ROOT / "examples" / "head_states.py"))
    example["main"](SENTENCE, str(PICTURES / "tree.png"))


if __name__ == "__main__":
    every = architectures, precision_and_recall, folds, pages, report, tree
    drawers: dict[str, Callable[[Path], None]] = {draw.__name__: draw for draw in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Only these, of {', '.join(drawers)}.")
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    for name in arguments.names or drawers:
        drawers[name](arguments.data)
