"""A model's files on the hub, and its weights as arrays."""

import json
import os
from pathlib import Path

import ml_dtypes  # noqa: F401  (it gives numpy the bfloat16 that some weights are stored in)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open

from rag_dialog.errors import RagDialogError
from rag_dialog.models import adapter
from rag_dialog.models.backend import Floats
from rag_dialog.models.names import DOWNLOAD_ADVICE
from rag_dialog.models.revisions import PINNED

WORDS = "embeddings.word_embeddings.weight"


class Checkpoint:
    def __init__(self, name: str, tuning: str | None = None) -> None:
        """`tuning` is a file of differences that are added to the weights."""
        self.name = name
        self.config = json.loads(self.file("config.json").read_bytes())
        self._weights = self.file("model.safetensors")
        self._changes = adapter.read_changes(tuning) if tuning else {}
        try:
            with safe_open(self._weights, "numpy") as weights:
                stored = weights.keys()
        except SafetensorError as error:
            raise RagDialogError(
                f"The download of {name} is damaged. Delete {self._weights.resolve()} and "
                "it will be fetched again."
            ) from error
        self._stored = {
            key.removeprefix("roberta.").removeprefix("deberta."): key for key in stored
        }

    def file(self, path: str) -> Path:
        cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        try:
            return Path(
                hf_hub_download(self.name, path, revision=PINNED[self.name], cache_dir=cache)
            )
        except Exception as error:  # the hub client raises its own, httpx's and the system's
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise RagDialogError(
                f"Cannot fetch {self.name}. {DOWNLOAD_ADVICE} ({cause})"
            ) from error

    def __getitem__(self, parameter: str) -> Floats:
        return self.rows(parameter, 0, None)

    def layer(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def rows(self, parameter: str, start: int, end: int | None) -> Floats:
        # Opened each time, since whatever has been read of a mapped file counts as memory.
        with safe_open(self._weights, "numpy") as weights:
            values = np.array(weights.get_slice(self._stored[parameter])[start:end], np.float32)
        if parameter in self._changes:
            rows, change = self._changes[parameter]
            table = np.atleast_2d(values)
            within = (rows >= start) & (rows < start + len(table))
            table[rows[within] - start] += change[within]
        return values
