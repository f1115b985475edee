"""Keeps the models' outputs on disk, since every run over a set asks for nearly the same ones."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from rag_dialog.cache import cache_folder
from rag_dialog.models.backend import Floats
from rag_dialog.models.onnx_backend import OnnxBackend
from rag_dialog.models.reader import Reader, Reading
from rag_dialog.models.reranker import Reranker


class Outputs:
    def __init__(self, model: str) -> None:
        place = cache_folder("training", "outputs", model)
        place.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._kept = sqlite3.connect(
            place / "outputs.sqlite", timeout=60, isolation_level=None, check_same_thread=False
        )
        self._kept.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS outputs(tokens PRIMARY KEY, output)"
        )

    def get(self, given: object, compute: Callable[[], Floats]) -> Floats:
        key = hashlib.sha256(repr(given).encode()).digest()[:16]
        with self._lock:
            row = self._kept.execute(
                "SELECT output FROM outputs WHERE tokens = ?", [key]
            ).fetchone()
        if row:
            return np.frombuffer(row[0], np.float32)
        output = compute().astype(np.float32)
        with self._lock:
            self._kept.execute("REPLACE INTO outputs VALUES (?, ?)", (key, output.tobytes()))
        return output


class CachingBackend(OnnxBackend):
    """A text is run alone, so its output depends on nothing but its tokens and the model."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._kept = Outputs(f"{folder.name} {self.card.revision}")

    def _run(self, *texts: list[int]) -> Floats:
        return self._kept.get(texts, partial(super()._run, *texts))


class CachingReader(Reader):
    def __init__(self, reranker: Reranker) -> None:
        super().__init__(reranker)
        self._kept = Outputs(f"{reranker.fingerprint} {self.fingerprint}")

    def read(self, question: str, lead: str, sentences: Sequence[str]) -> Reading:
        read = super().read
        flat = self._kept.get(
            (question, lead, sentences), lambda: np.hstack(read(question, lead, sentences))
        )
        return Reading(float(flat[0]), float(flat[1]), *np.split(flat[2:], 2))


def cache_model_outputs() -> None:
    """For every model that this process loads from now on."""
    patch("rag_dialog.models.loading.OnnxBackend", CachingBackend).start()
    patch("rag_dialog.retrieval.signals.reranking.Reader", CachingReader).start()
