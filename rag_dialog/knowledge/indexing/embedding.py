"""Turns sections into entries, and embeds only the text that has no vector yet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import islice
from typing import Protocol

import numpy as np

from rag_dialog.knowledge.entries import Entry, PlacedSection
from rag_dialog.knowledge.keywords import count_terms
from rag_dialog.knowledge.passages import cut_section
from rag_dialog.models.backend import Floats
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.sentences import Piece, by_passage, key_of
from rag_dialog.text.language import detect_language
from rag_dialog.text.links import without_addresses

_MAIN, _ENGLISH = b"main", b"english"
_PASSAGES_AT_A_TIME = 64  # the most that a kill can lose
_SECTIONS_AT_A_TIME = 16


class KnownVectors(Protocol):
    """Vectors by the digest of their text. A dict will do."""

    def get(self, digest: bytes, /) -> Floats | None: ...

    def update(self, vectors: Mapping[bytes, Floats], /) -> None: ...


class Embedder:
    def __init__(self, encoder: Encoder, known: KnownVectors) -> None:
        self._encoder, self._known = encoder, known
        self.embedded = 0
        """The number of passages that the encoder has had to read."""

    def learn(self, old: Entry) -> None:
        """Keeps an entry's vectors for wherever its texts turn up again."""
        cut = cut_section(old, self._encoder)
        if (old.passages, len(old.vectors)) == (cut.passages, len(cut.texts)):
            self._remember(cut.texts, old.vectors, _MAIN)
            if old.english_vectors is not None:
                self._remember(cut.english_texts, old.english_vectors, _ENGLISH)

    def embed(self, placed: PlacedSection) -> Entry:
        [entry] = self.embed_all([placed])
        return entry

    def embed_all(self, sections: Iterable[PlacedSection]) -> Iterator[Entry]:
        """Several at a time, so that there are texts for every core."""
        remaining = iter(sections)
        while batch := list(islice(remaining, _SECTIONS_AT_A_TIME)):
            yield from self._embed(batch)

    def _embed(self, batch: Sequence[PlacedSection]) -> Iterator[Entry]:
        cuts = [cut_section(placed, self._encoder) for placed in batch]
        words = [without_addresses(placed.section.text) for placed in batch]
        languages = [
            detect_language(f"{placed.section.path} {own}")
            for placed, own in zip(batch, words, strict=True)
        ]
        passages = {text for cut in cuts for text in cut.passages}
        self.embedded += sum(self._known.get(_digest(text, _MAIN)) is None for text in passages)
        main = self._vectors([text for cut in cuts for text in cut.texts], self._encoder, _MAIN)
        english = [cut for cut, each in zip(cuts, languages, strict=True) if each == "en"]
        texts, second = [text for cut in english for text in cut.english_texts], {}
        if texts and self._encoder.english:
            second = self._vectors(texts, self._encoder.english, _ENGLISH)
        for placed, cut, own, language in zip(batch, cuts, words, languages, strict=True):
            read = language == "en" and second and cut.english_texts
            yield Entry(
                placed.section,
                placed.position,
                placed.depth,
                language,
                cut.passages,
                count_terms("\n".join([placed.lead, *placed.section.wordings, own])),
                np.stack([main[text] for text in cut.texts]),
                np.stack([second[text] for text in cut.english_texts]) if read else None,
            )

    def _vectors(
        self, texts: Sequence[Piece], encoder: Encoder, role: bytes
    ) -> dict[Piece, Floats]:
        found = {text: self._known.get(_digest(text, role)) for text in texts}
        vectors = {text: vector for text, vector in found.items() if vector is not None}
        new = by_passage(text for text in found if text not in vectors)
        for start in range(0, len(new), _PASSAGES_AT_A_TIME):
            batch = [text for group in new[start : start + _PASSAGES_AT_A_TIME] for text in group]
            table = encoder.embed_pieces(batch)
            self._remember(batch, table, role)
            vectors.update(zip(batch, table, strict=True))
        return vectors

    def _remember(self, texts: Sequence[Piece], vectors: Floats, role: bytes) -> None:
        self._known.update({_digest(t, role): v for t, v in zip(texts, vectors, strict=True)})


def _digest(text: Piece, role: bytes) -> bytes:
    return blake2b(key_of(text).encode(), digest_size=16, person=role).digest()
