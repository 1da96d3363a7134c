"""A short way to write ONNX nodes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor

from onlstm_capsule.models.export import WEIGHTS_FILE

OPSETS = {"": 21, "com.microsoft": 1}
IR_VERSION = 10
_SMALL_BYTES = 1024
# Weights on a page boundary are mapped, so the rows of words that never occur take no memory.
_PAGE_BYTES = 4096

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL


def as_array(value: Any) -> NDArray:
    """Turn a tensor or a number into an array, with floats in fp32."""
    array = np.asarray(value.detach().cpu() if isinstance(value, Tensor) else value)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def tensor(name: str, kind: int = FLOAT, shape: Sequence[Any] | None = None) -> ValueInfoProto:
    """Declare one of a graph's inputs or outputs."""
    return helper.make_tensor_value_info(name, kind, shape)


def as_model(graph: GraphProto) -> ModelProto:
    """Wrap a graph in a model, with the operator sets that it needs."""
    return helper.make_model(
        graph,
        producer_name="onlstm-capsule",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
    )


class Graph:
    """A graph being written. `graph.Add(a, b)` appends that node and names its output.

    An input is a name or a constant. Large constants go to the file `weights` as they come.
    """

    def __init__(self, weights: BinaryIO, outer: "Graph | None" = None) -> None:
        self.weights, self.outer = weights, outer
        self.numbers: Iterator[int] = outer.numbers if outer else count()
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add_node(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [self.new_name(operator) for _ in range(outputs)]
            given = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            self.nodes.append(helper.make_node(operator, given, names, names[0], **attributes))
            return names[0] if outputs == 1 else names

        return add_node

    def new_name(self, kind: str) -> str:
        """Make a name that no other value in the model has."""
        return f"{kind}_{next(self.numbers)}"

    def constant(self, value: Any) -> str:
        """Store a constant, and give its name."""
        array, name = as_array(value), self.new_name("constant")
        if array.nbytes <= _SMALL_BYTES:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        if self.outer:
            # ONNX Runtime refuses a loop's own weights behind a link, as in the Hub's cache.
            return self.outer.constant(array)
        self.weights.write(bytes(-self.weights.tell() % _PAGE_BYTES))
        stored = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": WEIGHTS_FILE, "offset": self.weights.tell(), "length": array.nbytes}
        for key, entry in place.items():
            stored.external_data.add(key=key, value=str(entry))
        self.weights.write(np.ascontiguousarray(array).data)
        self.constants.append(stored)
        return name

    def body(self) -> "Graph":
        """Start a graph for the inside of a loop. It can read this one's values."""
        return Graph(self.weights, self)

    def close(
        self, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]
    ) -> GraphProto:
        """Finish the graph with these inputs and outputs."""
        name = self.new_name("graph")
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants)
