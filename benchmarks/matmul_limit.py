"""How near an int8 export comes to the rate of bare matrix products on the same cores.

python benchmarks/matmul_limit.py ADAPTER_OR_EXPORT FILE_OF_TEXTS
"""

import argparse
import time

import numpy as np
from onnx import TensorProto, helper, load, numpy_helper

from onlstm_capsule import Classifier
from onlstm_capsule.exporting.graph import as_model, tensor
from onlstm_capsule.inference.onnx_backend import OnnxBackend
from onlstm_capsule.models.export import GRAPH_FILE
from onlstm_capsule.models.resolving import resolve
from onlstm_capsule.tables.reader import read_rows

SIDE = 768
PRODUCTS = 1000
TEXTS = 400


def products_per_second(export: OnnxBackend) -> float:
    """Multiplications a second in a square int8 product, repeated so that it stays in cache."""
    import onnxruntime

    weight = numpy_helper.from_array(np.ones((SIDE, SIDE), np.int8), "weight")
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weight"], ["product"])],
        "product",
        [tensor("rows", TensorProto.UINT8)],
        [tensor("product", TensorProto.INT32)],
        [weight],
    )
    options = export.session.get_session_options()
    session = onnxruntime.InferenceSession(as_model(graph).SerializeToString(), options)
    inputs = {"rows": np.ones((SIDE, SIDE), np.uint8)}
    start = time.perf_counter()
    list(export.pool.map(lambda _: len(session.run(None, inputs)), range(PRODUCTS)))
    return PRODUCTS * SIDE**3 / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file")
    arguments = parser.parse_args()

    if (folder := resolve(arguments.model).graph("cpu")) is None:
        parser.error("Give an adapter or an export.")
    classifier = Classifier(export := OnnxBackend(folder))
    graph = load(folder / GRAPH_FILE, load_external_data=False).graph
    sizes = {constant.name: int(np.prod(constant.dims)) for constant in graph.initializer}
    per_token = sum(sizes[n.input[1]] for n in graph.node if n.op_type == "MatMulIntegerToFloat")
    texts = list(dict.fromkeys(row.text for row in read_rows(arguments.file)))[:TEXTS]
    tokens = sum(
        map(len, {window for text_windows in classifier.windows(texts) for window in text_windows})
    )

    before = products_per_second(export)
    start = time.perf_counter()
    classifier.probabilities(texts)
    reached = tokens * per_token / (time.perf_counter() - start)
    limit = max(before, products_per_second(export))
    print(f"{tokens / len(texts):.1f} tokens a text, {per_token / 1e6:.1f} million weights a token")
    print(f"{reached / 1e9:.0f} of {limit / 1e9:.0f} billion multiplications a second")
    print(f"{reached / limit:.0%} of the limit")


if __name__ == "__main__":
    main()
