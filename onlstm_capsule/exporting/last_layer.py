"""An adapted model's export, made from its parent's by changing the graph's last layer."""

import shutil
from pathlib import Path

import onnx
from onnx import numpy_helper
from safetensors import safe_open

from onlstm_capsule.files import file_digest, read_json, write_json
from onlstm_capsule.models import adapter
from onlstm_capsule.models import export as folders
from onlstm_capsule.models.cache import find_export
from onlstm_capsule.models.writing import replacing_model


def export_from_parent(folder: Path, output: Path) -> bool:
    """Write an adapter's export if the cache holds a parent's, and tell whether it did."""
    known = adapter.read_parents(folder)
    if not (parent := next(filter(None, map(find_export, known.get("parents", ()))), None)):
        return False
    config = read_json(parent / "config.json") | read_json(folder / adapter.RECORD_FILE)["config"]
    with replacing_model(output) as staging:
        for name in (folders.WEIGHTS_FILE, "tokenizer.json"):
            shutil.copyfile(parent / name, staging / name)
        graph = _with_last_layer(parent / folders.GRAPH_FILE, folder / adapter.WEIGHTS_FILE)
        (staging / folders.GRAPH_FILE).write_bytes(graph)
        write_json(staging / "config.json", folders.portable_config(config))
        record = {k: v for k, v in folders.read_export_record(parent).items() if k != "check"}
        record["graph_digest"] = file_digest(staging / folders.GRAPH_FILE)
        write_json(
            staging / folders.RECORD_FILE, record | {"source_digest": known["source_digest"]}
        )
    return True


def _with_last_layer(graph_file: Path, weights_file: Path) -> bytes:
    """The graph ends with that layer, which is never rounded, and then its result's renaming."""
    model = onnx.load(graph_file, load_external_data=False)
    constants = {constant.name: constant for constant in model.graph.initializer}
    with safe_open(weights_file, "numpy") as stored:
        is_stock = "classifier.out_proj.bias" in stored.keys()  # noqa: SIM118
        layer = "classifier.out_proj" if is_stock else "classifier"
        for name, part in zip(model.graph.node[-2].input[1:], ("weight", "bias"), strict=True):
            values = stored.get_tensor(f"{layer}.{part}")
            constants[name].CopyFrom(numpy_helper.from_array(values, name))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(values)
    return model.SerializeToString()
