"""Loads the default models on another core, while a command imports the rest of the package."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from rag_dialog.models.cores import cores
from rag_dialog.models.loading import export_folder, load_default
from rag_dialog.models.names import DEFAULT_ENCODER, DEFAULT_RERANKER, ENGLISH_ENCODER, Kind

_MODELS: dict[str, Kind] = {
    DEFAULT_ENCODER: "encoder",
    DEFAULT_RERANKER: "reranker",
    ENGLISH_ENCODER: "encoder",
}


@contextmanager
def preloading() -> Iterator[list[object]]:
    """They stay loaded for as long as the list does. A failure waits for whatever needs them."""
    worthwhile = cores() > 1 and not os.environ.get("RAG_DIALOG_DEVICE")
    with ThreadPoolExecutor(1) as pool:
        yield [
            pool.submit(load_default, name, kind)
            for name, kind in _MODELS.items()
            if worthwhile and export_folder(name, kind).exists()
        ]
