"""The reranker's states for each example. They are kept on disk, which takes about 7 GB."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rag_dialog.cache import cache_folder
from rag_dialog.models.backend import READ_LAYERS
from rag_dialog.models.reader import find_owners, lay_out
from rag_dialog.models.reranker import Reranker
from training.reader.examples import Example


@dataclass(frozen=True)
class Encoded:
    example: Example
    relevance: float
    states: NDArray[np.float16]
    owners: NDArray[np.int64]


def encode(example: Example, reranker: Reranker) -> Encoded:
    text, starts = lay_out(example.lead, example.sentences)
    if not (file := file_for(example.question, text, reranker)).exists():
        logit, states, ends = reranker.backend.encode(example.question, text)
        file.parent.mkdir(parents=True, exist_ok=True)
        owners, partial = find_owners(len(states), ends, starts), file.with_suffix(".part.npz")
        np.savez(partial, logit=logit, states=states.astype(np.float16), owners=owners)
        partial.rename(file)
    with np.load(file) as kept:
        return Encoded(example, float(kept["logit"]), kept["states"], kept["owners"])


def file_for(question: str, text: str, reranker: Reranker) -> Path:
    folder = cache_folder("training", "states", f"{reranker.fingerprint} {READ_LAYERS}")
    return folder / f"{sha256(repr((question, text)).encode()).hexdigest()[:24]}.npz"
