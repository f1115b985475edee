"""Estimates a sentence's vector from the default encoder's one pass over its passage.

Embedding each sentence alone would more than double the time to index. A linear map takes the mean
of its tokens in the passage towards what the encoder makes of it alone, which is how a question is
embedded. `python -m training.sentences` fits the map.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.cores import on_every_core
from rag_dialog.models.onnx_backend import OnnxBackend

MAP_FILE = Path(__file__).with_name("sentences.npy")


class Sentence(NamedTuple):
    text: str
    passage: str
    """It holds the text."""


Piece = str | Sentence


def by_passage(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Each passage with its sentences. The longest come first, so that cores finish together."""
    groups: dict[str, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(_passage_of(piece), []).append(piece)
    return [groups[passage] for passage in sorted(groups, key=len, reverse=True)]


def key_of(piece: Piece) -> str:
    """All that its vector depends on."""
    return piece if isinstance(piece, str) else "\0".join(piece)


def pool(states: Floats, ends: Sequence[int], sentence: Sentence) -> Floats:
    """The map's input. `states` has a special token before and after those that `ends` is of."""
    start = sentence.passage.rindex(sentence.text)
    first, last = 1 + np.searchsorted(ends, [start, start + len(sentence.text)], side="right")
    own = states[first : max(last, first + 1)]
    return np.concatenate([own.mean(axis=0), states.mean(axis=0), [1]], dtype=np.float32)


def embed_by_passage(model: OnnxBackend, pieces: Iterable[Piece]) -> dict[str, Floats]:
    """Unit vectors, by the pieces' keys."""

    def embed(group: list[Piece]) -> Floats:
        states, ends = model.token_states(_passage_of(group[0]))
        # Not `@`, whose threads would spin and take cores from the encoder.
        rows = [
            states.mean(axis=0) if isinstance(p, str) else np.vecdot(_map(), pool(states, ends, p))
            for p in group
        ]
        return unit(np.stack(rows))

    groups = by_passage(pieces)
    vectors = chain.from_iterable(on_every_core(embed, groups))
    return dict(zip(map(key_of, chain.from_iterable(groups)), vectors, strict=True))


def _passage_of(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece.passage


@cache
def _map() -> Floats:
    return np.asarray(np.load(MAP_FILE), np.float32)
