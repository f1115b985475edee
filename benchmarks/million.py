"""Hybrid search in a million passages with synthetic vectors, against a flat FAISS index."""

import os
import resource
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import faiss
import numpy as np

from benchmarks.synthetic import DIMENSIONS, SECTIONS_IN_A_TOPIC, Corpus, section_id
from rag_dialog import KnowledgeBase
from rag_dialog.knowledge.entries import HEADING_VECTORS
from rag_dialog.knowledge.locations import store_exists
from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.models.backend import Floats

QUESTIONS, K, CANDIDATES = 200, 10, 30
PASSES = "from disk", "warm"

T = TypeVar("T")


def questions(topics: int) -> dict[str, Floats]:
    corpus = Corpus()
    return dict(map(corpus.question, np.linspace(0, topics - 1, QUESTIONS, dtype=int).tolist()))


def build(folder: Path, topics: int) -> str:
    if store_exists(folder):
        return "The index was there already"
    started = time.perf_counter()
    with KnowledgeBase.open(folder, create=True) as kb:
        Corpus().fill(kb._store, range(topics))
    size = sum(file.stat().st_size for file in folder.iterdir()) / 1e9
    return f"Built in {time.perf_counter() - started:.0f} s: {size:.1f} GB on disk, {peak()} memory"


def exact(corpus: Corpus, topics: int) -> tuple[faiss.IndexFlatIP, list[set[str]]]:
    """A flat index of the passages' vectors alone, and each question's true best sections."""
    asked = np.stack(list(questions(topics).values()))
    index, scores = faiss.IndexFlatIP(DIMENSIONS), []
    for topic in range(topics):
        vectors = corpus.vectors(topic)[:, HEADING_VECTORS:]
        index.add(vectors[:, 0])
        scores.append((vectors @ asked.T).max(axis=1))
    best = [np.argpartition(row, -K)[-K:].tolist() for row in np.concatenate(scores).T]
    return index, [{section_id(*divmod(n, SECTIONS_IN_A_TOPIC)) for n in row} for row in best]


def flat(_: Path, topics: int) -> tuple[float, list[set[str]]]:
    """The seconds of a flat search, and the true best sections."""
    (index, truth), asked = exact(Corpus(), topics), questions(topics).values()
    started = time.perf_counter()
    for vector in asked:
        index.search(vector[np.newaxis], K)
    return (time.perf_counter() - started) / len(asked), truth


def hybrid(folder: Path, topics: int) -> tuple[list[float], list[set[str]], str]:
    """The seconds of `search` without embedding, its dense side's best sections, and remarks.

    The first pass reads its sections from the disk, and the second from the system's file cache.
    They are too many for the store's own cache.
    """
    evict(folder / FILE_NAME)
    asked, started = questions(topics), time.perf_counter()
    with KnowledgeBase.open(folder) as kb:
        kb.search("warm up")
        opened = time.perf_counter()
        seconds, found = [], []
        with patch.object(kb._encoder, "embed_query", asked.get):
            for _ in PASSES:
                began = time.perf_counter()
                for text in asked:
                    kb.search(text, K)
                seconds.append((time.perf_counter() - began) / len(asked))
        with kb._store.reading() as view:
            for vector in asked.values():
                entries = view.entries(view.nearest(vector, CANDIDATES, "en"))
                cosines = [(entry.text_vectors @ vector).max() for entry in entries]
                found.append({entries[i].section.id for i in np.argsort(cosines)[-K:]})
    return seconds, found, f"{peak()} (target under 3), first answer in {opened - started:.1f} s"


def evict(file: Path) -> None:
    if sys.platform == "linux":
        with file.open("rb") as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def peak() -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f} GB"


def apart(step: Callable[[Path, int], T], folder: Path, topics: int) -> T:
    """In a process of its own, so that its memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(step, folder, topics).result()


def main(folder: Path, topics: int) -> None:
    print(apart(build, folder, topics), flush=True)
    theirs, truth = apart(flat, folder, topics)
    ours, found, memory = apart(hybrid, folder, topics)
    for name, seconds in zip(PASSES, ours, strict=True):
        times = f"{1000 * seconds:.1f} ms against {1000 * theirs:.1f} ms"
        print(f"Hybrid search, {name}: {times}: {theirs / seconds:.1f}x faster (target 5x)")
    recall = np.mean([len(a & b) / K for a, b in zip(found, truth, strict=True)])
    print(f"Dense recall@{K}: {recall:.3f} (target 0.95)")
    print(f"Peak memory: {memory}")


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.million", description=__doc__)
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--index", type=Path, help="a folder that keeps the index between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.index or Path(scratch), options.passages // SECTIONS_IN_A_TOPIC)
