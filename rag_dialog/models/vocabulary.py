"""Turns text into a model's tokens. Threads and models share a vocabulary."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

PIECES_FILE = "pieces.model"
TOKENIZER_FILE = "tokenizer.json"

_WORD_START = 6


class Part(NamedTuple):
    """Of a model's input: special tokens, or the place of a text."""

    tokens: Sequence[int] | None
    type: int = 0


class Vocabulary(Protocol):
    """A special token's spelling in a text, such as "</s>", is only text."""

    layouts: dict[int, list[Part]]
    """For one text, and for two."""

    def tokens(self, text: str) -> list[int]: ...

    def tokens_and_ends(self, text: str) -> tuple[list[int], list[int]]:
        """The second are places in the text."""


class _Pieces:
    """XLM-RoBERTa's, in a tenth of the 300 MB that its tokenizer.json takes once it is loaded."""

    def __init__(self, definition: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=definition)
        start, text, end = Part([0]), Part(None), Part([2])
        self.layouts = {1: [start, text, end], 2: [start, text, end, end, text, end]}

    def tokens(self, text: str) -> list[int]:
        return list(self._processor.encode(text))

    def tokens_and_ends(self, text: str) -> tuple[list[int], list[int]]:
        found = self._processor.encode(text, return_type="offset_mapping")
        tokens = found["ids"]
        # A lone mark for the start of a word counts as a part of that word.
        spans = zip(tokens, found["offsets"], strict=True)
        return tokens, [end + (token == _WORD_START) for token, (_, end) in spans]


class _Tokenizer:
    def __init__(self, definition: bytes) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_buffer(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self.layouts = {count: self._layout(count) for count in (1, 2)}

    def _layout(self, texts: int) -> list[Part]:
        sample = self._tokenizer.encode("a", "a" if texts == 2 else None)
        columns = zip(sample.sequence_ids, sample.type_ids, sample.ids, strict=True)
        return [
            Part([token for *_, token in run] if side is None else None, kind)
            for (side, kind), run in groupby(columns, key=lambda column: column[:2])
        ]

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def tokens_and_ends(self, text: str) -> tuple[list[int], list[int]]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        return found.ids, [end for _, end in found.offsets]


_loaded: WeakValueDictionary[bytes, Vocabulary] = WeakValueDictionary()


def load_vocabulary(folder: Path) -> Vocabulary:
    pieces = (folder / PIECES_FILE).exists()
    definition = (folder / (PIECES_FILE if pieces else TOKENIZER_FILE)).read_bytes()
    key = hashlib.sha256(definition).digest()
    return _loaded.get(key) or _loaded.setdefault(
        key, (_Pieces if pieces else _Tokenizer)(definition)
    )
