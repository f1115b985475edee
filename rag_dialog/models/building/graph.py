"""Writes an ONNX graph, one operation at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from rag_dialog.models.backend import Floats
from rag_dialog.models.onnx_backend import WORDS_INPUT

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATIONS = {"DynamicQuantizeMatMul", "FusedMatMul", "Gelu"}

_LEVELS = 64
"""On each side of zero. x86 without VNNI adds two products with a byte in 16 bits, which larger
weights would overflow."""

_LEAST_GELU = 0.17  # below zero


class Graph:
    """Its input has a row for each token of one text. A value is known by its name."""

    def __init__(self, width: int, epsilon: float, exact: bool) -> None:
        """An `exact` one multiplies in floating point, and the others in 8-bit integers."""
        self._width, self._epsilon, self._exact = width, epsilon, exact
        self._sizes: dict[str, Floats] = {}
        """Of each normalised value, about how large its columns are."""
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        self._model = helper.make_model(onnx.GraphProto(name="model"), opset_imports=opsets)
        self._model.ir_version = 8

    def __call__(self, operation: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        [output] = self.outputs(1, operation, *inputs, **attributes)
        return output

    def outputs(
        self, count: int, operation: str, *inputs: str | ArrayLike, **attributes: Any
    ) -> list[str]:
        """An input that is no name is a constant."""
        nodes = self._model.graph.node
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        made = [f"{operation}_{len(nodes)}_{number}" for number in range(count)]
        domain = _RUNTIME if operation in _RUNTIME_OPERATIONS else ""
        nodes.append(helper.make_node(operation, given, made, domain=domain, **attributes))
        return made

    def constant(self, values: ArrayLike) -> str:
        constants = self._model.graph.initializer
        name = f"constant_{len(constants)}"
        constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def normalize(self, x: str, weight: Floats, bias: Floats) -> str:
        y = self("LayerNormalization", x, weight, bias, epsilon=self._epsilon)
        self._sizes[y] = np.hypot(weight, bias).clip(1e-2)
        return y

    def exact_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self("Gemm", x, weight, bias, transB=1)

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        if self._exact:
            return self.exact_linear(x, weight, bias)
        if x in self._sizes:
            # A few large columns would leave the rest coarse, so the weights take half the strain.
            balance = np.sqrt(self._sizes[x])
            x, weight = self("Mul", x, 1 / balance), weight * balance
        return self("DynamicQuantizeMatMul", x, *_quantize(weight), "", bias)

    def linear_after_gelu(self, x: str, weight: Floats, bias: Floats) -> str:
        """A few tokens have huge values here, so each is scaled alone, which quarters the error."""
        if self._exact:
            return self.exact_linear(x, weight, bias)
        peaks = self("Max", self("ReduceMax", x, axes=[-1]), np.float32(_LEAST_GELU))
        product = self("DynamicQuantizeMatMul", self("Div", x, peaks), *_quantize(weight))
        return self("Add", self("Mul", product, peaks), bias)

    def save(self, outputs: Mapping[str, str], file: Path) -> None:
        graph, real = self._model.graph, onnx.TensorProto.FLOAT
        graph.input.append(helper.make_tensor_value_info(WORDS_INPUT, real, [None, self._width]))
        for name, value in outputs.items():
            graph.node.append(helper.make_node("Identity", [value], [name]))
            graph.output.append(helper.make_tensor_value_info(name, real, None))
        onnx.save(self._model, file)


def _quantize(weight: Floats) -> tuple[ArrayLike, ArrayLike]:
    steps = np.abs(weight).max(axis=1, keepdims=True) / _LEVELS + 1e-30
    return np.rint(weight / steps).astype(np.int8).T, steps.ravel()
