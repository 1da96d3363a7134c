"""Writing an export's folder, which appears only once it has passed its check."""

import gc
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
from onlstm_capsule.exporting.page import write_page
from onlstm_capsule.exporting.statistics import measure_inputs
from onlstm_capsule.files import file_digest, write_json
from onlstm_capsule.inference.classifier import Classifier, load
from onlstm_capsule.inference.torch_classifier import TorchClassifier
from onlstm_capsule.labels.flagging import Overrides
from onlstm_capsule.labels.matching import gold_labels
from onlstm_capsule.labels.reader import LabelReader
from onlstm_capsule.labels.tasks import Gold
from onlstm_capsule.models import export as folders
from onlstm_capsule.models.ensemble import member_names, write_ensemble
from onlstm_capsule.models.model import Model, TorchModel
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
    model: str | Path | Model,
    output: str | Path,
    precision: Precision = "int8",
    check_rows: Sequence[Row] = (),
    overwrite: bool = False,
    neutral_label: str | None = None,
    *,
    page: bool = False,
) -> check.Check:
    """Write a model as ONNX, and keep it only if it agrees with the model.

    Args:
        model: A ready model's name, a folder or a Hub id. An ensemble's members are each exported.
        output: The folder to write.
        precision: `int8` is faster, and `fp32` is exact.
        check_rows: The rows to compare the two on, in place of the bundled texts.
        overwrite: Replace the export that the folder holds.
        neutral_label: The harmless label, where the labels' names do not tell.
        page: Also write a static page that runs the export in a browser.

    Example:
        ```python
        check = export("moderation-small", "exported")
        print(check.largest_gap)
        ```
    """
    if precision not in ("int8", "fp32"):
        raise InputError(f"The precision must be int8 or fp32, got {precision!r}.")
    stored = resolve(model)
    members = [
        member.in_pytorch("Export the model that it was made from.") for member in stored.members
    ]
    if page and stored.blend:
        listed = ", ".join(member.name for member in members)
        raise InputError(f"The page runs one model, and {stored} is an ensemble of {listed}.")
    folder = OwnFolder(
        Path(output), folders.RECORD_FILE, "an export", stored, overwrite, folders.EXPORT_FILES
    )
    overrides = Overrides(neutral_label)
    if stored.blend is None:
        with folder.writing() as staging:
            result = _write_checked(members[0], overrides, staging, precision, check_rows)
            if page:
                write_page(staging, stored.short_name)
        return result
    with folder.writing({"format": folders.FORMAT}) as staging:
        for member, name in zip(members, names := member_names(len(members)), strict=True):
            (staging / name).mkdir()
            _write_checked(member, overrides, staging / name, precision, ())
        write_ensemble(staging, names, stored.blend)
        expected = _expected(load(stored, overrides, "cpu", fp32=True), check_rows)
        return check.compare(expected, load(resolve(staging), overrides))


def _write_checked(
    model: TorchModel, overrides: Overrides, folder: Path, precision: Precision, rows: Sequence[Row]
) -> check.Check:
    source = TorchClassifier.of(model, "cpu", on_demand=True).with_overrides(overrides)
    _check_exportable(source)
    logger.info("Writing the graph in %s", precision)
    record, expected = _write(source, folder, precision), _expected(source, rows)
    # The export brings a tokenizer of its own, and each takes 250 MB.
    del source
    gc.collect()
    result = check.compare(expected, load(resolve(folder), overrides))
    if fault := result.fault(is_quantised=precision == "int8"):
        advice = " Try --precision fp32." if precision == "int8" else ""
        raise InputError(f"The export failed its check and was not kept: {fault}.{advice}")
    write_json(folder / folders.RECORD_FILE, record | {"check": asdict(result)})
    return result


def _expected(source: Classifier, rows: Sequence[Row]) -> check.Expected:
    texts = [row.text for row in rows] or CHECKING_TEXTS
    gold = _gold_labels(rows, source)
    logger.info("Checking it against PyTorch on %s texts", f"{len(texts):,}")
    return check.Expected(texts, source.probabilities(texts, progress=True), source.rule, gold)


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


def _gold_labels(rows: Sequence[Row], source: Classifier) -> list[Gold | None] | None:
    """None in place of a row that is not labelled."""
    if not rows:
        return None
    try:
        matrix = LabelReader(source.overrides.neutral).read([rows], source.rule)
        gold = gold_labels(matrix, source.rule)
        by_place = {row.place: label for row, label in zip(matrix.rows, gold, strict=True)}
        return [by_place.get(row.place) for row in rows]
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
    write_json(folder / "config.json", folders.portable_config(source.config))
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
