"""A model's table of token embeddings. It is most of the model, so it stays on the disk."""

import mmap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from rag_dialog.models.backend import Floats

WORDS_FILE = "words.bin"


class WordVectors:
    def __init__(self, file: Path, words: int, width: int) -> None:
        with file.open("rb") as stream:
            self._mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._table = np.frombuffer(self._mapped, _row(width), words)

    def __getitem__(self, tokens: Sequence[int]) -> Floats:
        rows = self._table.take(tokens)
        # The system maps many pages for each that is read, so the whole would soon be resident.
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mapped.madvise(mmap.MADV_DONTNEED)
        return np.asarray(rows["levels"] * rows["step"], np.float32)


def write_word_vectors(blocks: Iterable[Floats], file: Path) -> None:
    with file.open("wb") as stream:
        for block in blocks:
            rows = np.empty(len(block), _row(block.shape[1]))
            rows["step"] = steps = np.abs(block).max(axis=1, keepdims=True) / 127 + 1e-30
            rows["levels"] = np.rint(block / steps)
            stream.write(rows.tobytes())


def _row(width: int) -> np.dtype[np.void]:
    return np.dtype([("step", "<f4", 1), ("levels", "i1", width)])
