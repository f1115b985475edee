"""Keeps the models' outputs on disk, since every run over a set asks for nearly the same ones."""

import hashlib
import sqlite3
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tokenizers import Encoding

from rag_dialog.cache import cache_folder
from rag_dialog.models.backend import Floats
from rag_dialog.models.onnx_backend import OnnxBackend


class CachingBackend(OnnxBackend):
    """A text is run alone, so its output depends on nothing but its tokens and the model."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        place = cache_folder("training", "outputs", f"{folder.name} {self.card.revision}")
        place.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._kept = sqlite3.connect(
            place / "outputs.sqlite", timeout=60, isolation_level=None, check_same_thread=False
        )
        self._kept.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS outputs(tokens PRIMARY KEY, output)"
        )

    def _run(self, first: Encoding, second: Encoding | None = None) -> Floats:
        key = hashlib.sha256(repr((first.ids, second and second.ids)).encode()).digest()[:16]
        with self._lock:
            row = self._kept.execute(
                "SELECT output FROM outputs WHERE tokens = ?", [key]
            ).fetchone()
        if row:
            return np.frombuffer(row[0], np.float32)
        output = super()._run(first, second)
        with self._lock:
            self._kept.execute("REPLACE INTO outputs VALUES (?, ?)", (key, output.tobytes()))
        return output


def cache_model_outputs() -> None:
    """For every model that this process loads from now on."""
    patch("rag_dialog.models.loading.OnnxBackend", CachingBackend).start()
