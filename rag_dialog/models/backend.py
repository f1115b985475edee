"""What the encoder and the reranker need from whatever runs a model."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Floats = NDArray[np.float32]
Role = Literal["query", "document"]

READ_LAYERS = 6, 8, 10, 12
"""Those of the reranker whose outputs the reader takes."""


def unit(vectors: Floats) -> Floats:
    """Each row scaled to length 1."""
    scaled: Floats = vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-24)[..., np.newaxis]
    return scaled


class ModelCard(BaseModel, frozen=True):
    """The settings of a sentence-transformers model that lie outside its weights."""

    revision: str
    """Its commit on the hub, or a digest of its folder."""
    window: int
    """The most tokens that the model reads, prompt and special tokens included."""
    prompts: dict[Role, str]
    words: tuple[int, int] | None = None
    """The shape of its table of token embeddings, if that is kept outside its graph."""


class Encoded(NamedTuple):
    """A query and a passage after the reranker."""

    logit: float
    states: Floats
    """For each token, its vector from each of `READ_LAYERS`."""
    ends: list[int]
    """Where each of the passage's tokens ends in it. One closing token follows them."""


class Backend(Protocol):
    name: str
    card: ModelCard

    def count(self, text: str) -> int:
        """The number of tokens in `text`, without special tokens."""

    def embed(self, texts: Sequence[str], role: Role) -> Floats:
        """One vector for each text, which must fit the window."""

    def score(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """One logit for each (query, passage)."""

    def encode(self, query: str, passage: str) -> Encoded:
        """Only of a reranker that has `READ_LAYERS`."""
