"""BERT's forward pass, as an ONNX graph that is built here from the weights and never read.

Each token is rounded to 8 bits by a scale of its own, and a batch holds texts of one length. So
nothing is padded, and a text's states are the same, bit for bit, alone and in any batch.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

# ONNX Runtime would report to its makers. It reads this once, when it is loaded.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from steelyard.language.encoders.weights import BertWeights, Dense, Layer, Norm, Singles

_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_ZERO = np.uint8(128)
_STEP = np.float32(1 / 127)  # of a token's largest value
_LEAST_SCALE = np.float32(1e-20)
_LARGEST_INSIDE = 1024  # bytes; larger arrays are handed over as they are, which saves two copies

Forward = Callable[[np.ndarray], list[Singles]]


class _Graph:
    """Operators by their names, each of which returns the name of its result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._arrays: dict[str, np.ndarray] = {}

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [self._named(value) for value in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self._arrays[name := f"array{len(self._arrays)}"] = np.array(value, order="C", copy=None)
        return name

    def product(self, rounded: str, values: np.ndarray, scales: Singles, *, signed: bool) -> str:
        """Multiply bytes around `_ZERO` by a layer's weights, in whole numbers."""
        weights = values.T if signed else values.T.view(np.uint8) ^ _ZERO
        zeros = [_ZERO] if signed else [_ZERO, np.full(len(scales), _ZERO)]
        one = np.float32(1)
        return self("MatMulIntegerToFloat", rounded, weights, one, scales, *zeros, domain=_FUSED)

    def session(self, given: int, outputs: list[str]) -> Any:
        """Compile it for one input, named x, of this type."""
        large = {name: a for name, a in self._arrays.items() if a.nbytes > _LARGEST_INSIDE}
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("x", given, None)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [
                _placeholder(name, array) if name in large else numpy_helper.from_array(array, name)
                for name, array in self._arrays.items()
            ],
        )
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run batches side by side, which scales better
        options.log_severity_level = 3
        handed = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), handed)
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )


def _placeholder(name: str, array: np.ndarray) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor


@cache
def signed_products_are_exact() -> bool:
    """Without VNNI they overflow. Unsigned weights give the same sums there, more slowly."""
    graph = _Graph()
    count = 64
    weights, scales = np.full((count, count), 127, np.int8), np.ones(count, np.float32)
    session = graph.session(TensorProto.UINT8, [graph.product("x", weights, scales, signed=True)])
    [sums] = session.run(None, {"x": np.full((8, count), 255, np.uint8)})
    return bool((sums == count * 127 * 127).all())


class _Bert:
    def __init__(self, weights: BertWeights) -> None:
        self.graph = _Graph()
        self._weights = weights
        self._signed = signed_products_are_exact()
        self._shape = self.graph("Shape", "x")
        tokens = self._as_rows("x")
        self._zeros = self.graph("Expand", _ZERO, self.graph("Shape", tokens, end=1))
        states = [self._normalized(tokens, weights.norm)]
        for layer in weights.layers:
            states.append(self._layer(states[-1], layer))
        self.outputs = [self._as_texts(states[depth]) for depth in weights.depths]

    def _as_rows(self, texts: str) -> str:
        return self.graph("Reshape", texts, np.array([-1, self._weights.width], np.int64))

    def _as_texts(self, rows: str) -> str:
        return self.graph("Reshape", rows, self._shape)

    def _normalized(self, x: str, norm: Norm) -> str:
        """The fused kernel's last bits differ between releases, and rounding magnifies them."""
        graph = self.graph
        epsilon = self._weights.epsilon
        across = np.ones(1, np.int64)
        if self._weights.fused_norm:
            return graph("LayerNormalization", x, norm.gain, norm.bias, epsilon=epsilon)
        centred = graph("Sub", x, graph("ReduceMean", x, across))
        variance = graph("ReduceMean", graph("Mul", centred, centred), across)
        scale = graph("Reciprocal", graph("Sqrt", graph("Add", variance, np.float32(epsilon))))
        return graph("Add", graph("Mul", graph("Mul", centred, scale), norm.gain), norm.bias)

    def _products(self, x: str, *layers: Dense) -> list[str]:
        """Return x times each layer's weights, without their biases."""
        graph = self.graph
        across = np.ones(1, np.int64)
        peaks = graph("ReduceMax", graph("Abs", x), across, keepdims=0)
        scales = graph("Add", graph("Mul", peaks, _STEP), _LEAST_SCALE)
        rounded = graph("QuantizeLinear", x, scales, self._zeros, axis=0)
        column = graph("Unsqueeze", scales, across)
        sums = (
            graph.product(rounded, layer.weights.values, layer.weights.scales, signed=self._signed)
            for layer in layers
        )
        return [graph("Mul", total, column) for total in sums]

    def _added(self, x: str, inner: str, dense: Dense, norm: Norm) -> str:
        change = self.graph("Add", *self._products(inner, dense), dense.bias)
        return self._normalized(self.graph("Add", change, x), norm)

    def _layer(self, x: str, layer: Layer) -> str:
        parts = (layer.query, layer.key, layer.value)
        attended = self.graph(
            "MultiHeadAttention",
            *map(self._as_texts, self._products(x, *parts)),
            np.concatenate([part.bias for part in parts]),
            domain=_FUSED,
            num_heads=self._weights.heads,
        )
        x = self._added(x, self._as_rows(attended), layer.merge, layer.attention_norm)
        [sums] = self._products(x, layer.expand)
        inner = self.graph("BiasGelu", sums, layer.expand.bias, domain=_FUSED)
        return self._added(x, inner, layer.contract, layer.norm)


def compiled(weights: BertWeights) -> Forward:
    """Return a function from token numbers, as (texts, tokens), to their states at each depth."""
    bert = _Bert(weights)
    session = bert.graph.session(TensorProto.FLOAT, bert.outputs)

    def forward(tokens: np.ndarray) -> list[Singles]:
        return session.run(None, {"x": weights.embedded(tokens)})

    return forward
