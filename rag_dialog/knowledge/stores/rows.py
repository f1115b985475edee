"""An entry as a row of the `sections` table."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from rag_dialog.knowledge.entries import HEADING_VECTORS, Entry, PlacedSection
from rag_dialog.knowledge.keywords import TERM_COUNT
from rag_dialog.knowledge.sections import Section
from rag_dialog.models.backend import Floats

# Half precision moves a cosine by about 0.0001, far less than the encoder's own quantisation.
_STORED = np.dtype("<f2")

PLACED_COLUMNS = "id, document, position, depth, headings, details, text"
ENTRY_COLUMNS = f"{PLACED_COLUMNS}, language, passages, terms, vectors, english_vectors, key"


def placed_row(placed: PlacedSection) -> tuple[object, ...]:
    section = placed.section
    details = {name: getattr(section, name) for name in ("pages", "questions", "metadata", "url")}
    return (
        section.id,
        section.document,
        placed.position,
        placed.depth,
        _json(section.headings),
        _json({name: value for name, value in details.items() if value}),
        section.text,
    )


def read_placed(row: Sequence[Any]) -> PlacedSection:
    section_id, document, position, depth, headings, details, text = row
    more = json.loads(details)
    section = Section(
        section_id,
        document,
        tuple(json.loads(headings)),
        text,
        tuple(more.get("pages", ())),
        tuple(more.get("questions", ())),
        more.get("metadata", {}),
        url=more.get("url", ""),
    )
    return PlacedSection(section, position, depth)


def entry_row(entry: Entry, expires: float | None) -> dict[str, object]:
    english = entry.english_vectors
    return dict(zip(PLACED_COLUMNS.split(", "), placed_row(entry), strict=True)) | {
        "topic": entry.topic,
        "language": entry.language,
        "vector_count": len(entry.text_vectors),
        "passage_count": len(entry.passages),
        "expires": expires,
        "fingerprint": entry.fingerprint(),
        "passages": _json(entry.passages),
        "terms": entry.terms.tobytes(),
        "vectors": pack_vectors(entry.vectors),
        "english_vectors": None if english is None else pack_vectors(english),
    }


def read_entry(row: Sequence[Any], dimensions: int) -> Entry:
    """Raises ValueError if the row is damaged."""
    *place, language, passages, terms, vectors, english, key = row
    placed, pieces = read_placed(place), tuple(json.loads(passages))
    table = unpack_vectors(vectors).reshape(-1, dimensions)
    if len(table) < HEADING_VECTORS + len(pieces):
        raise ValueError("its vectors are cut short")
    english_rows = 1 + len(pieces) + len(placed.section.wordings)
    return Entry(
        placed.section,
        placed.position,
        placed.depth,
        language,
        pieces,
        np.frombuffer(terms, TERM_COUNT),
        table,
        None if english is None else unpack_vectors(english).reshape(english_rows, -1),
        key,
    )


def pack_vectors(vectors: Floats) -> bytes:
    return vectors.astype(_STORED).tobytes()


def unpack_vectors(blob: bytes, skipped: int = 0) -> Floats:
    """All their numbers in one row, after the `skipped` first ones."""
    return np.frombuffer(blob, _STORED)[skipped:].astype(np.float32)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
