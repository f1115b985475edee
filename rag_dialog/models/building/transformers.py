"""The layers of BERT, XLM-RoBERTa and DeBERTa-v3, and the heads that the default models have."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rag_dialog.models.backend import READ_LAYERS, Floats
from rag_dialog.models.building.checkpoint import Checkpoint
from rag_dialog.models.building.graph import Graph
from rag_dialog.models.onnx_backend import WORDS_INPUT

Scores = Callable[[str, str, str], str]
"""Gives a layer's attention scores, from its name and each head's queries and keys."""


def mean_of_tokens(graph: Graph, model: Checkpoint) -> dict[str, str]:
    last = _bert(graph, model)[-1]
    return {"output": graph("ReduceMean", last, axes=[0]), "states": last}


def first_token(graph: Graph, model: Checkpoint) -> dict[str, str]:
    return {"output": graph("Gather", _bert(graph, model)[-1], [0])}


def relevance(graph: Graph, model: Checkpoint) -> dict[str, str]:
    states = _bert(graph, model)
    first = graph.exact_linear(graph("Gather", states[-1], [0]), *model.layer("classifier.dense"))
    logit = graph.exact_linear(graph("Tanh", first), *model.layer("classifier.out_proj"))
    read = [graph("Unsqueeze", states[layer], [0, 2]) for layer in READ_LAYERS]
    return {"output": logit, "states": graph("Concat", *read, axis=2)}


def entailment(graph: Graph, model: Checkpoint) -> dict[str, str]:
    last = _deberta(graph, model)[-1]
    first = graph.exact_linear(graph("Gather", last, [0]), *model.layer("pooler.dense"))
    return {"output": graph.exact_linear(graph("Gelu", first), *model.layer("classifier"))}


def _bert(graph: Graph, model: Checkpoint) -> list[str]:
    config = model.config
    # RoBERTa counts its positions from after the padding's. No default model has a second type.
    first = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
    positions = model["embeddings.position_embeddings.weight"][first:]
    positions += model["embeddings.token_type_embeddings.weight"][0]
    used = graph("Slice", positions, [0], graph("Shape", WORDS_INPUT, end=1))
    scale = (config["num_attention_heads"] / config["hidden_size"]) ** 0.5

    def scores(layer: str, queries: str, keys: str) -> str:
        return graph("FusedMatMul", queries, keys, transB=1, alpha=scale)

    return _layers(graph, model, graph("Add", WORDS_INPUT, used), "", scores)


def _deberta(graph: Graph, model: Checkpoint) -> list[str]:
    """Its scores also weigh each query and each key against the distance between the two."""
    config = model.config
    heads, width = config["num_attention_heads"], config["hidden_size"]
    table = _distance_buckets(config["max_position_embeddings"], config["position_buckets"])
    tokens = graph("Shape", WORDS_INPUT, end=1)
    buckets = graph("Slice", table, [0, 0], graph("Concat", tokens, tokens, axis=0))
    buckets = graph("Expand", buckets, [heads, 1, 1])
    flip = partial(graph, "Transpose", perm=[0, 2, 1])
    flipped = flip(buckets)
    distances = model["encoder.rel_embeddings.weight"]
    weight, bias = model.layer("encoder.LayerNorm")
    spread = np.sqrt(distances.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    distances = (distances - distances.mean(axis=1, keepdims=True)) / spread * weight + bias

    def against_distances(x: str, projection: str, places: str) -> str:
        weight, bias = model.layer(projection)
        by_head = (distances @ weight.T + bias).reshape(len(distances), heads, -1)
        product = graph("MatMul", x, by_head.transpose(1, 2, 0))
        return graph("GatherElements", product, places, axis=2)

    def scores(layer: str, queries: str, keys: str) -> str:
        total = graph(
            "Sum",
            graph("FusedMatMul", queries, keys, transB=1),
            against_distances(queries, f"{layer}.attention.self.key_proj", buckets),
            flip(against_distances(keys, f"{layer}.attention.self.query_proj", flipped)),
        )
        return graph("Mul", total, np.float32((heads / width / 3) ** 0.5))

    return _layers(graph, model, WORDS_INPUT, "_proj", scores)


def _distance_buckets(positions: int, buckets: int) -> Floats:
    """For each query and key. Near ones have a bucket each, and far ones share by logarithm."""
    distance, near = np.subtract.outer(np.arange(positions), np.arange(positions)), buckets // 2
    growth = np.log(np.maximum(abs(distance), near) / near) / np.log((positions - 1) / near)
    far = np.sign(distance) * (np.ceil(growth * (near - 1)) + near)
    bucket = np.where(abs(distance) <= near, distance, far) + buckets
    return np.asarray(bucket.clip(0, 2 * buckets - 1), np.int32)


def _layers(graph: Graph, model: Checkpoint, x: str, suffix: str, scores: Scores) -> list[str]:
    """The states before the first layer, and after each."""
    heads, width = model.config["num_attention_heads"], model.config["hidden_size"]
    states = [x := graph.normalize(x, *model.layer("embeddings.LayerNorm"))]
    for number in range(model.config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        three = [
            model.layer(f"{layer}.attention.self.{n}{suffix}") for n in ("query", "key", "value")
        ]
        y = graph.linear(x, *map(np.concatenate, zip(*three, strict=True)))
        y = graph("Transpose", graph("Reshape", y, [-1, 3 * heads, width // heads]), perm=[1, 0, 2])
        queries, keys, values = graph.outputs(3, "Split", y)
        y = graph("MatMul", graph("Softmax", scores(layer, queries, keys)), values)
        y = graph("Reshape", graph("Transpose", y, perm=[1, 0, 2]), [-1, width])
        y = graph.linear(y, *model.layer(f"{layer}.attention.output.dense"))
        x = graph.normalize(graph("Add", x, y), *model.layer(f"{layer}.attention.output.LayerNorm"))
        y = graph("Gelu", graph.linear(x, *model.layer(f"{layer}.intermediate.dense")))
        y = graph.linear_after_gelu(y, *model.layer(f"{layer}.output.dense"))
        x = graph.normalize(graph("Add", x, y), *model.layer(f"{layer}.output.LayerNorm"))
        states.append(x)
    return states
