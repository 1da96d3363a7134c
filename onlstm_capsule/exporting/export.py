"""Writing an export's folder, which appears only once it has passed its check."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from types import NoneType
from typing import Any, Literal

import onnx
import torch
from onnx import helper

from onlstm_capsule.errors import InputError
from onlstm_capsule.exporting import check, graph
from onlstm_capsule.exporting.encoder import encode
from onlstm_capsule.exporting.heads import HEAD_WRITERS, classify
from onlstm_capsule.exporting.linear import FloatLayers, Int8Layers
from onlstm_capsule.exporting.statistics import measure_inputs
from onlstm_capsule.files import file_digest, write_json
from onlstm_capsule.inference.onnx_classifier import OnnxClassifier
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.target import Overrides
from onlstm_capsule.labels.tasks import Gold, Task
from onlstm_capsule.models import export as folders
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.models.writing import OwnFolder
from onlstm_capsule.tables.rows import Row

logger = logging.getLogger(__name__)

Precision = Literal["int8", "fp32"]

# Invented by a language model, in the manner of real comments. Some are hostile.
BUNDLED_TEXTS = Path(__file__).with_name("texts.txt").read_text(encoding="utf-8").splitlines()
MEASURING_TEXTS = BUNDLED_TEXTS[::2]
CHECKING_TEXTS = ["", *BUNDLED_TEXTS[1::2], " ".join(BUNDLED_TEXTS[1::2])]


def export(
    model: str | Path,
    output: str | Path,
    precision: Precision = "int8",
    check_rows: Sequence[Row] = (),
    overwrite: bool = False,
    neutral_label: str | None = None,
) -> check.Check:
    """Export `model`, and check it on `check_rows` or else on the bundled texts."""
    if precision not in ("int8", "fp32"):
        raise InputError(f"The precision must be int8 or fp32, got {precision!r}.")
    stored = resolve(model).in_pytorch("Export the model that it was made from.")
    folder = OwnFolder(
        Path(output), folders.RECORD_FILE, "an export", stored, overwrite, folders.EXPORT_FILES
    )
    source = TorchClassifier.of(stored, "cpu").with_overrides(Overrides(neutral_label))
    _check_exportable(source)
    texts = [row.text for row in check_rows] or CHECKING_TEXTS
    gold = _gold_labels(check_rows, source.task, neutral_label)

    with folder.writing() as staging:
        logger.info("Writing the graph in %s", precision)
        record = _write(source, staging, precision)
        logger.info("Checking it against PyTorch on %s texts", f"{len(texts):,}")
        result = check.compare(source, OnnxClassifier(staging), texts, gold)
        if fault := result.fault(is_quantised=precision == "int8"):
            advice = " Try --precision fp32." if precision == "int8" else ""
            raise InputError(f"The export failed its check and was not kept: {fault}.{advice}")
        write_json(staging / folders.RECORD_FILE, record | {"check": asdict(result)})
    return result


def _check_exportable(source: TorchClassifier) -> None:
    kind, activation = source.config["model_type"], source.config.get("hidden_act")
    if not hasattr(source.model, "roberta") or source.config.get("is_decoder"):
        raise InputError(f"Only a classifier on XLM-RoBERTa can be exported, and this is {kind}.")
    head = getattr(source.model, "head", None)
    if type(head) not in (NoneType, *HEAD_WRITERS):
        raise InputError(
            f"Only the package's own heads can be exported, and this is {type(head).__name__}."
        )
    if kind.endswith("-xl") or activation != "gelu":
        raise InputError(f"A {kind} encoder with hidden_act {activation!r} cannot be exported.")


def _gold_labels(rows: Sequence[Row], task: Task, neutral: str | None) -> list[Gold | None] | None:
    """None in place of a row that is not labelled."""
    try:
        labelled = LabelReader(neutral).gold(rows, task)
        by_place = {row.place: gold for row, gold in zip(labelled.rows, labelled.gold, strict=True)}
        return (
            [by_place.get(row.place) for row in rows]
            if labelled.unlabelled
            else [*labelled.gold] or None
        )
    except InputError as error:
        logger.info("Macro-F1 is not compared. %s", str(error).partition("\n")[0])
        return None


def _write(source: TorchClassifier, folder: Path, precision: Precision) -> dict[str, Any]:
    weights = folder / folders.WEIGHTS_FILE
    with weights.open("wb") as stream, torch.no_grad():
        main = graph.Graph(stream)
        layers = FloatLayers(main)
        if precision == "int8":
            layers = Int8Layers(main, measure_inputs(source, MEASURING_TEXTS))
        logits = classify(main, layers, source.model, *encode(main, layers, source.model))
    main.nodes.append(helper.make_node("Identity", [logits], ["logits"]))
    inputs = [
        graph.tensor(name, graph.INT64, ["batch", "length"])
        for name in ("input_ids", "attention_mask")
    ]
    whole = main.close(inputs, [graph.tensor("logits", graph.FLOAT, ["batch", len(source.labels)])])
    onnx.save(graph.as_model(whole), folder / folders.GRAPH_FILE)

    source.tokenizer.backend_tokenizer.no_truncation()
    source.tokenizer.backend_tokenizer.no_padding()
    source.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    # A local path, and pointers to code that an export does not hold.
    dropped = ("_name_or_path", "auto_map", "custom_pipelines")
    write_json(folder / "config.json", {k: v for k, v in source.config.items() if k not in dropped})
    record = {
        "format": folders.FORMAT,
        "precision": precision,
        "max_length": source.window_length,
        "weights_bytes": weights.stat().st_size,
        "weights_digest": file_digest(weights),
        "graph_digest": file_digest(folder / folders.GRAPH_FILE),
        "source_digest": source.source_digest,
    }
    write_json(folder / folders.RECORD_FILE, record)
    return record
