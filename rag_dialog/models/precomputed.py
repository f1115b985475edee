"""The default encoders' vectors of the texts that ship, so that no user waits for them.

`python -m training.vectors` makes the files. A text that they lack is embedded as any other is.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rag_dialog.models.backend import Floats, unit

FOLDER = Path(__file__).with_name("vectors")


def look_up(fingerprint: str, texts: Sequence[str]) -> dict[str, Floats]:
    if (known := _shipped_digests(fingerprint)) is None:
        return {}
    asked = _digests(texts)
    places = np.searchsorted(known, asked).clip(max=len(known) - 1)
    if not len(found := np.flatnonzero(known[places] == asked)):
        return {}
    levels = np.load(FOLDER / f"{fingerprint}.npy", mmap_mode="r")[places[found]]
    return dict(
        zip((texts[i] for i in found.tolist()), unit(levels.astype(np.float32)), strict=True)
    )


def save(fingerprint: str, vectors: Mapping[str, Floats]) -> None:
    """In 8 bits, which move a cosine far less than the encoder's own rounding does."""
    digests, table = _digests(list(vectors)), np.stack(list(vectors.values()))
    levels = np.rint(127 * table / np.abs(table).max(axis=1, keepdims=True)).astype(np.int8)
    np.save(FOLDER / f"{fingerprint}.digests.npy", np.sort(digests))
    np.save(FOLDER / f"{fingerprint}.npy", levels[np.argsort(digests)])


@cache
def _shipped_digests(fingerprint: str) -> NDArray[np.uint64] | None:
    file = FOLDER / f"{fingerprint}.digests.npy"
    return np.asarray(np.load(file)) if file.is_file() else None


def _digests(texts: Sequence[str]) -> NDArray[np.uint64]:
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")
