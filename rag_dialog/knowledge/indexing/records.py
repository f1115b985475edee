"""Records that a program writes, which belong to no file."""

import json
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue, StringConstraints, ValidationError

from rag_dialog.errors import ConflictError, UsageError, explain
from rag_dialog.knowledge.indexing.embedding import Embedder
from rag_dialog.knowledge.passages import place_sections
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Section
from rag_dialog.knowledge.stores.store import Store, StoredSection
from rag_dialog.models.encoder import Encoder

RECORDS = "records"
"""The document that they count as. It has no suffix, so no file can take its name."""

LONGEST_RECORD = 1_000_000
"""In characters, with its metadata."""

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel, coerce_numbers_to_str=True):
    id: _Text
    text: _Text
    title: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    ttl: float | None = Field(None, gt=0, allow_inf_nan=False)
    metadata: dict[str, JsonValue] | None = None


def upsert_record(store: Store, encoder: Encoder, **fields: object) -> None:
    record = _checked(fields)
    headings = tuple(record.title.split(PATH_SEPARATOR)) if record.title else ()
    section = Section(record.id, RECORDS, headings, record.text, metadata=record.metadata or {})
    embedder = Embedder(encoder, {})
    with store.database.transaction(write=False):
        for old in _own(store, record.id):
            embedder.learn(store.entry(old.key))
    [placed] = place_sections([section])
    entry = embedder.embed(placed)
    with store.writing() as writes:
        writes.drop(old.key for old in _own(store, record.id))
        writes.add(entry, record.ttl and store.clock() + record.ttl)
    store.save_derived()


def delete_record(store: Store, record_id: str) -> bool:
    record_id = _checked({"id": record_id, "text": "any"}).id
    with store.writing() as writes:
        keys = [old.key for old in _own(store, record_id)]
        writes.drop(keys)
    store.save_derived()
    return bool(keys)


def _checked(fields: dict[str, object]) -> Record:
    try:
        record = Record.model_validate(fields)
        size = len(json.dumps(dict(record), ensure_ascii=False).encode().decode())
    except ValidationError as error:
        raise UsageError(f"This is not a usable record: {explain(error)}.") from error
    except UnicodeError as error:
        raise UsageError("The record's metadata is not valid Unicode.") from error
    if size > LONGEST_RECORD:
        raise UsageError(f"The record has {size:,} characters; the limit is {LONGEST_RECORD:,}.")
    return record


def _own(store: Store, record_id: str) -> list[StoredSection]:
    """The record with this id, if there is one. A file's section is not the program's to change."""
    held = store.held(record_id)
    if held and held.document != RECORDS:
        raise ConflictError(
            f"The id '{record_id}' belongs to {held.document}. Change that file and sync it, "
            "or use another id."
        )
    return [held] if held else []
