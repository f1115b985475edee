"""Runs a prepared model on ONNX Runtime, without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rag_dialog.models.backend import Encoded, Floats, ModelCard, Role
from rag_dialog.models.cores import on_every_core
from rag_dialog.models.sessions import Session
from rag_dialog.models.vocabulary import load_vocabulary
from rag_dialog.models.word_vectors import WORDS_FILE, WordVectors

MODEL_FILE = "model.onnx"
CARD_FILE = "card.json"
WORDS_INPUT = "words"


class OnnxBackend:
    """Runs one text at a time.

    Dynamic quantisation takes its scales from the whole batch, so in a batch a text's result
    would depend on its neighbours. Alone it needs no padding, which makes it about as fast.
    """

    name = "onnx-int8"

    def __init__(self, folder: Path) -> None:
        self.card = card = ModelCard.model_validate_json((folder / CARD_FILE).read_bytes())
        self._words = WordVectors(folder / WORDS_FILE, *card.words) if card.words else None
        self._session = Session(folder / MODEL_FILE, as_written=bool(card.words))
        self._vocabulary = load_vocabulary(folder)
        self._room = {
            texts: card.window - sum(len(part.tokens or ()) for part in layout)
            for texts, layout in self._vocabulary.layouts.items()
        }

    def count(self, text: str) -> int:
        return len(self._vocabulary.tokens(text))

    def embed(self, texts: Sequence[str], role: Role) -> Floats:
        prompt, room = self.card.prompts[role], self._room[1]
        tokens = [self._vocabulary.tokens(prompt + text)[:room] for text in texts]
        return np.stack(on_every_core(self._run, tokens))

    def token_states(self, text: str) -> tuple[Floats, list[int]]:
        """Of the default encoder: each token's vector, and where the text's own tokens end."""
        tokens, ends = (each[: self._room[1]] for each in self._vocabulary.tokens_and_ends(text))
        return self._session.run(["states"], self._feed(tokens))[0], ends

    def score(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return np.array([self.classify(*pair).item() for pair in pairs], np.float32)

    def classify(self, first: str, second: str) -> Floats:
        """The logit of each of the model's labels."""
        return self._run(*self._pair(first, self._vocabulary.tokens(second)))

    def encode(self, query: str, passage: str) -> Encoded:
        tokens, ends = self._vocabulary.tokens_and_ends(passage)
        first, second = self._pair(query, tokens)
        logit, states = self._session.run(["output", "states"], self._feed(first, second))
        return Encoded(logit.item(), states[0], ends[: len(second)])

    def _pair(self, query: str, passage: list[int]) -> tuple[list[int], list[int]]:
        room = self._room[2]
        first = self._vocabulary.tokens(self.card.prompts["query"] + query)
        first = first[: max(room // 2, room - len(passage))]
        return first, passage[: room - len(first)]

    def _run(self, *texts: list[int]) -> Floats:
        output: Floats = self._session.run(["output"], self._feed(*texts))[0][0]
        return output

    def _feed(self, *texts: list[int]) -> dict[str, Any]:
        tokens: list[int] = []
        types, remaining = [], iter(texts)
        for part in self._vocabulary.layouts[len(texts)]:
            tokens += (added := part.tokens or next(remaining))
            types += [part.type] * len(added)
        if self._words:
            return {WORDS_INPUT: self._words[tokens]}
        columns = {"input_ids": tokens, "attention_mask": [1] * len(types), "token_type_ids": types}
        return {name: np.array([columns[name]], np.int64) for name in self._session.inputs}
