"""The baseline: sentence-transformers on PyTorch, and flat FAISS. It imports nothing of ours.

    python -m benchmarks.plain_stack fetch|load|index|measure|answer FOLDER

FOLDER holds work.json, and takes the index and the vectors.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import faiss
import numpy as np
from sentence_transformers import CrossEncoder, SentenceTransformer

task, folder = sys.argv[1], Path(sys.argv[2])
work = json.loads((folder / "work.json").read_text("utf-8"))
pinned = {
    name: {"device": "cpu", "local_files_only": task != "fetch", "revision": revision}
    for name, revision in work["revisions"].items()
}
encoder = SentenceTransformer(work["encoder"], **pinned[work["encoder"]])
reranker = CrossEncoder(work["reranker"], **pinned[work["reranker"]])


def build(texts: list[str]) -> faiss.Index:
    vectors = np.asarray(encoder.encode(texts, normalize_embeddings=True))
    built = faiss.IndexFlatIP(vectors.shape[1])
    built.add(vectors)
    return built


def search(message: str) -> list[str]:
    _, found = index.search(np.asarray(encoder.encode([message], normalize_embeddings=True)), 10)
    return [work["passages"][i] for i in found[0]]


def answer(message: str) -> str:
    passages = search(message)
    return passages[int(reranker.predict([(message, text) for text in passages]).argmax())]


def mean_seconds(function: Callable[[str], object], messages: Sequence[str]) -> float:
    function("warm up")
    started = time.perf_counter()
    for message in messages:
        function(message)
    return (time.perf_counter() - started) / len(messages)


if task in ("fetch", "load"):
    print(len([SentenceTransformer(name, **pinned[name]) for name in work["others"]]), flush=True)
elif task == "index":
    encoder.encode("warm up")
    started = time.perf_counter()
    index = build(work["passages"])
    print(time.perf_counter() - started)
    np.save(folder / "vectors.npy", index.reconstruct_n(0, index.ntotal))
elif task == "answer":
    index = faiss.read_index(str(folder / "flat.faiss"))
    print(answer(work["messages"][0]), flush=True)
else:
    index = build(work["passages"])
    faiss.write_index(index, str(folder / "flat.faiss"))
    seconds = [mean_seconds(search, work["messages"]), mean_seconds(answer, work["messages"][::5])]
    print(json.dumps(seconds))
