"""Tiny models and made-up corpora that the tests share."""

import csv
import json
import os
import random
import re
import shutil
import socket
import string
import subprocess
import sys
import sysconfig
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import compress
from pathlib import Path

import openpyxl
import pytest
import torch
from playwright.sync_api import sync_playwright
from transformers import XLMRobertaTokenizer

from modeling_onlstm_capsule import (
    XLMRobertaCnnOnLstmForSequenceClassification as CnnModel,
)
from modeling_onlstm_capsule import (
    XLMRobertaOnLstmCapsuleForSequenceClassification as CapsuleModel,
)
from modeling_onlstm_capsule import (
    XLMRobertaPoolerForSequenceClassification as PoolerModel,
)
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.labels.matching import gold_labels
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import task_for
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.pooling import read_tables
from onlstm_capsule.training.models import backbone_of, build_config, build_model
from onlstm_capsule.training.trainer import FoldTrainer

ROOT = Path(__file__).parents[1]
LIBRARIES = ROOT / "tests" / "node_modules"
INPUTS = ROOT / "tests" / "inputs"
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="needs the EVALITA corpora")
# The shared tasks' recipes that train the encoder itself, on their own corpus alone.
FULL = {name: str(ROOT / "studies/recipes" / f"{name}-full.yaml") for name in ("haspeede2", "ami")}

FILLER = ["oggi", "casa", "strada", "treno", "mare", "pane", "libro", "sera"]
# The made-up corpora can be learnt: each class has its own word.
CUES = ["sole", "pioggia", "tuono"]
PIECES = [
    *(f"▁{word}" for word in [*FILLER, *CUES, "@user", "URL"]),
    *"▁àèéìòù",
    *string.ascii_letters,
    *string.digits,
    *string.punctuation,
]
BACKBONE = {
    "vocab_size": len(PIECES) + 5,
    "hidden_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 130,
    "type_vocab_size": 1,
    # Wide enough for a token to move the logits, so that a leak of padding would show.
    "initializer_range": 0.2,
}
HEADS = {
    CnnModel: {"conv_channels": 6, "k_max": 7, "onlstm_hidden_size": 8, "onlstm_levels": 4},
    CapsuleModel: {"onlstm_hidden_size": 8, "onlstm_levels": 4, "num_capsules": 3},
    PoolerModel: {},
}


def tiny_model(model_class, **fields):
    torch.manual_seed(0)
    return model_class(model_class.config_class(**BACKBONE | HEADS[model_class] | fields)).eval()


def tiny_tokenizer():
    specials = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    return XLMRobertaTokenizer(vocab=[*specials, *((p, -1.0) for p in PIECES), ("<mask>", 0.0)])


def made_up_rows(count, classes, seed):
    """Rows of (id, text, class)."""
    generator = random.Random(seed)
    for index in range(count):
        words = [
            *generator.choices(FILLER, k=generator.randint(3, 7)),
            *[CUES[index % classes]] * 2,
        ]
        generator.shuffle(words)
        yield str(1000 * seed + index), " ".join(words), index % classes


def write_corpora(folder):
    """Files with the names and the shapes of the organisers'."""

    def hate(count, seed):
        return [f"{i}\t{text}\t{label}\t0" for i, text, label in made_up_rows(count, 2, seed)]

    def misogyny(count, seed):
        rows = made_up_rows(count, 3, seed)
        lines = [f"{i}\t{text}\t{int(label > 0)}\t{int(label > 1)}" for i, text, label in rows]
        return ["id\ttext\tmisogynous\taggressiveness", *lines]

    files = {
        "dev/haspeede2_dev_taskAB.tsv": ["id\ttext \ths\tstereotype", *hate(100, 1)],
        "reference/haspeede2_reference_taskAB-tweets.tsv": hate(30, 2),
        "reference/haspeede2_reference_taskAB-news.tsv": hate(20, 3),
        "haspeede_FB-train.tsv": [line.removesuffix("\t0") for line in hate(40, 1)],
        "AMI2020_training_raw.tsv": misogyny(120, 4),
        "AMI2020_test_raw_gold.tsv": misogyny(30, 5),
    }
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes("\r\n".join(lines).encode())
    return folder


def write_templates(folder):
    (folder / "AMI2020_training_identityterms.txt").write_text("zia\nmia nonna\n")
    rows = [
        (f"{term} {cue} {cue} {end}", label)
        for term in ("zia", "mia nonna")
        for end in ("casa", "strada", "treno", "mare", "pane", "libro")
        for label, cue in enumerate(("sole", "pioggia"))
    ]
    rows = [("id", "text", "misogynous"), *((i, *row) for i, row in enumerate(rows))]
    return write_csv(folder / "AMI2020_training_synt.tsv", rows, delimiter="\t")


def write_tagged(folder):
    """A multi-label corpus and its spec. Each label has its own word."""
    generator, labels, rows = random.Random(0), ["toxicity", "hate", "misogyny"], []
    for n in range(240):
        flags = [n >> bit & 1 for bit in range(3)]
        words = [*generator.choices(FILLER, k=4), *compress(CUES * 2, flags * 2)]
        rows.append((n, " ".join(generator.sample(words, len(words))), *flags))
    write_csv(folder / "tagged.csv", [("id", "text", *labels), *rows])
    spec = {"title": "Tagged", "credit": "Made up", "licence": "CC0", "file": "tagged.csv"}
    spec |= {"source": "the tests", "preparation": "Run them."}
    spec |= {"labels": {label: {"column": label} for label in labels}}
    spec |= {"splits": {"train": {"except_every": 5}, "validation": {"only_every": 5}}}
    (folder / "tagged.yaml").write_text(json.dumps(spec))
    return folder / "tagged.yaml"


def tiny_changes(backbone, *more):
    """The `--set` values that fit a shipped recipe to the tiny backbone."""
    return [
        f"model.backbone={backbone}",
        "model.max_length=32",
        "training.frozen_layers=0",
        "training.learning_rate=3e-3",
        "training.head_learning_rate=null",
        "training.layer_decay=null",
        "training.batch_size=8",
        "training.epochs=2",
        "training.precision=fp32",
        *more,
    ]


def tagged_changes(tagged):
    """Those that fit a ready model's recipe to the tagged corpus."""
    return [
        f"data.mixture={{'{tagged}': null}}",
        "data.labels=[toxicity, hate, misogyny]",
        "data.validation=null",
        "distillation=null",
        "stages=null",
        "adapter.rank=4",
        "training.frozen_layers=1",
    ]


def built(recipe, labels=("a", "b"), multi_label=False):
    """The model that a recipe starts from."""
    backbone = backbone_of(recipe)
    config = build_config(recipe, backbone, task_for(labels, multi_label))
    return build_model(recipe, backbone, config)


def interrupted(function, before_step):
    """Run a function, and stop it as Ctrl-C would before one of its training steps."""
    original, steps = FoldTrainer.training_step, iter(range(1, 10_000))

    def training_step(*arguments):
        if next(steps) == before_step:
            raise KeyboardInterrupt
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FoldTrainer, "training_step", training_step)
        function()


def set_options(changes):
    return [part for change in changes for part in ("--set", change)]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def run_alone(code, *arguments, home, python=sys.executable, **environment):
    """Run `code` where this package cannot be imported. Returns the JSON that it prints last."""
    blocker = "import sys\nfor name in ('onlstm_capsule', 'modeling_onlstm_capsule'):\n"
    blocker += "    sys.modules[name] = None\n"
    Path(home).mkdir(exist_ok=True)
    result = subprocess.run(
        [python, "-c", blocker + code, *map(str, arguments)],
        env=os.environ | fresh_caches(home) | environment,
        cwd=home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    return json.loads(result.stdout.splitlines()[-1])


def run_release(commit, code, folder):
    """Run `code` in `folder`, with the package as that commit had it."""
    archive = ["git", "-C", ROOT, "archive", "--output", folder / "source.tar", commit]
    if subprocess.run(archive, capture_output=True).returncode:
        skip_outside_ci("needs the repository's history")
    with tarfile.open(folder / "source.tar") as source:
        source.extractall(folder / "source", filter="data")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", folder / "site", folder / "source"], check=True)
    # Without `site`, Python finds the dependencies but not the editable install of the checkout.
    paths = os.pathsep.join([str(folder / "site"), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": paths}
    subprocess.run([sys.executable, "-S", "-c", code], cwd=folder, env=environment, check=True)


def launch_two(*arguments, cwd):
    """Run the CLI in two CPU processes under `accelerate launch`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    command = [*launch, "-m", "onlstm_capsule", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)


@contextmanager
def running_server(*arguments, program=(sys.executable, "-m", "onlstm_capsule"), **options):
    """The process of `serve` on a free port, and its address."""
    command = [*map(str, (*program, "serve", *arguments)), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as server:
        try:
            log = ""
            while not (line := server.stderr.readline()).startswith("Serving"):
                assert line, log
                log += line
            yield server, line.split()[-1]
        finally:
            server.terminate()


def copy_source(folder):
    ignored = shutil.ignore_patterns(
        ".*", "build", "outputs", "node_modules", "*.egg-info", "__pycache__"
    )
    return shutil.copytree(ROOT, folder, ignore=ignored)


def fresh_caches(home):
    names = {"HF_HOME": "", "HF_HUB_CACHE": "hub", "HF_MODULES_CACHE": "modules"}
    return {name: str(Path(home, folder)) for name, folder in names.items()}


def skip_outside_ci(reason):
    """CI installs everything, so there a missing program is a failure."""
    (pytest.fail if os.getenv("CI") else pytest.skip)(reason)


@contextmanager
def browser_page():
    """A page in a real Chromium that can reach only loopback."""
    if (chromium := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        skip_outside_ci("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=chromium, args=[only_loopback]).new_page()
        page.set_default_timeout(60_000)
        yield page


def write_csv(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def by_label(results):
    return {result["label"]: result["score"] for result in results}


AWKWARD_TEXTS = [
    "",
    "🙂",
    "@Maria_99 sole https://example.org/a?b=c",
    "@user sole URL",
    "oggi pioggia <pad> </s> casa",
    "oggi casa treno mare " * 1250 + "pioggia",
]


def table_rows(page):
    """The rows of a page's tables by their first cell, each with its cells by their headings."""
    rows = {}
    for table in re.findall(r"(?m)(?:^\|.*\n)+", (ROOT / page).read_text(encoding="utf-8")):
        header, _, *body = (
            [c.strip(" `") for c in line.split("|")[1:-1]] for line in table.splitlines()
        )
        rows = {cells[0]: dict(zip(header, cells, strict=True)) for cells in body} | rows
    return rows


def rule_of(task):
    """The rule of a model with these labels and no calibration."""
    kind = "multi_label_classification" if task.multi_label else None
    config = {"id2label": dict(enumerate(task.labels)), "problem_type": kind}
    return FlagRule.choose(task, Scorer.from_config(config | {"neutral_label_id": 0}))


def gold_of(rows, task):
    return gold_labels(LabelReader().read([rows], rule := rule_of(task)), rule)


def matrix_of(files, rule, options=None, **reader):
    return LabelReader(**reader).read(read_tables(files, options or ReadOptions()), rule)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_page(folder, tamper=False):
    """An exported page on a phone's screen, with its libraries answered from the npm packages."""
    if not LIBRARIES.is_dir():
        skip_outside_ci("needs the page's libraries: run make tests/node_modules")

    def answer(route):
        name, _, rest = route.request.url.partition("/npm/")[2].rpartition("@")
        content = (LIBRARIES / name / rest.partition("/")[2]).read_bytes()
        route.fulfill(
            body=content[::-1] if tamper else content, headers={"Access-Control-Allow-Origin": "*"}
        )

    handler = partial(QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser_page() as page:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            page.route("**/npm/**", answer)
            page.set_viewport_size({"width": 320, "height": 640})
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            yield page
        finally:
            server.shutdown()
