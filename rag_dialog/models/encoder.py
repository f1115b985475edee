"""Turns text into unit vectors."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from rag_dialog.models import precomputed
from rag_dialog.models.backend import Floats, Role, unit
from rag_dialog.models.cores import on_every_core
from rag_dialog.models.loading import fingerprint, load_backend
from rag_dialog.models.names import DEFAULT_ENCODER, ENGLISH_ENCODER, full_name
from rag_dialog.models.onnx_backend import OnnxBackend
from rag_dialog.models.sentences import Piece, embed_by_passage, key_of

_RECENT_QUERIES = 4096
_SPECIAL_TOKENS = 4  # start and end marks, and slack for the seam after a prompt


class Encoder:
    def __init__(self, name: str | Path = DEFAULT_ENCODER) -> None:
        self.name = full_name(name, "encoder")
        self.backend = load_backend(self.name, "encoder")
        card = self.backend.card
        longest_prompt = max(self.count(prompt) for prompt in card.prompts.values())
        self.capacity = card.window - longest_prompt - _SPECIAL_TOKENS
        """The most tokens of text that the model reads whole."""
        self.embed_recent = lru_cache(_RECENT_QUERIES)(self.embed_query)
        """For messages, which later turns need again. Its results must not be changed."""

    @property
    def fingerprint(self) -> str:
        """For the key of whatever is computed from its vectors and kept."""
        return fingerprint(self.backend)

    @cached_property
    def english(self) -> "Encoder | None":
        """A second opinion on English, where the default encoder is weak on lay wording.

        It is loaded on first use, so a Chinese base never needs it.
        """
        return Encoder(ENGLISH_ENCODER) if self.name == DEFAULT_ENCODER else None

    def count(self, text: str) -> int:
        return self.backend.count(text)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        """One row for each text. A text must be within `capacity`."""
        return unit(self.backend.embed(texts, "document"))

    def embed_pieces(self, pieces: Sequence[Piece]) -> Floats:
        """The same for an index. The default encoder reads a passage once for all its sentences."""
        found = precomputed.look_up(self.fingerprint, [*map(key_of, pieces)])
        new = [piece for piece in pieces if key_of(piece) not in found]
        if self.name == DEFAULT_ENCODER and isinstance(self.backend, OnnxBackend):
            found |= embed_by_passage(self.backend, new)
        elif new:
            texts = [piece if isinstance(piece, str) else piece.text for piece in new]
            found.update(zip(map(key_of, new), self.embed_passages(texts), strict=True))
        return np.stack([found[key_of(piece)] for piece in pieces])

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        """One row for each text, as `embed_recent` gives it."""
        found = precomputed.look_up(self.fingerprint, texts)
        new = [text for text in texts if text not in found]
        found.update(zip(new, on_every_core(self.embed_recent, new), strict=True))
        return np.stack([found[text] for text in texts])

    def embed_query(self, text: str) -> Floats:
        return self.embed_whole(text, "query")

    def embed_whole(self, text: str, role: Role) -> Floats:
        """A text of any length: one past the window is the mean of its parts."""
        return unit(np.sum(unit(self.backend.embed(self._parts(text), role)), axis=0))

    def _parts(self, text: str) -> list[str]:
        if len(text) < 2 or self.count(text) <= self.capacity:
            return [text]
        half = len(text) // 2
        space = text.find(" ", half, half + half // 4)
        middle = space if space > 0 else half
        return self._parts(text[:middle]) + self._parts(text[middle:])
