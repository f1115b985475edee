"""Prepares a model whose layers share their weights, such as ALBERT, for exact int8 products."""

from collections import Counter
from pathlib import Path

import onnx


def unshare_weights(file: Path) -> None:
    """ONNX Runtime converts a weight for each node that reads it, and fails at the second."""
    model = onnx.load(file)
    graph, uses = model.graph, Counter[str]()
    weights = {each.name: each for each in graph.initializer if each.data_type == each.INT8}
    for node in graph.node:
        for place, name in enumerate(node.input):
            uses[name] += 1
            if name in weights and uses[name] > 1:
                copy = graph.initializer.add()
                copy.CopyFrom(weights[name])
                copy.name = node.input[place] = f"{name}.{uses[name]}"
    onnx.save(model, file)
