"""What an index holds, in SQL that every store can run."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.entries import Entry, PlacedSection
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.rows import ENTRY_COLUMNS, PLACED_COLUMNS, read_entry, read_placed
from rag_dialog.knowledge.stores.writes import (
    DOCUMENT_DETAILS,
    KEPT_APART,
    OF_THE_ENCODER,
    Document,
    Writes,
)
from rag_dialog.knowledge.view import View
from rag_dialog.sql.database import Database


class StoredSection(NamedTuple):
    """Where a section is, and enough to tell whether it has changed."""

    key: int
    document: str
    fingerprint: bytes
    expires: float | None


class Store(ABC):
    """Threads and processes may share one index."""

    url: str | None = None
    """Of its server, if it has one. It may hold a password, so it is never shown."""

    def __init__(self, database: Database, location: str, name: str, folder: Path) -> None:
        """`location` tells it from any other, and `folder` takes the work that is unfinished."""
        self.database, self.location, self.name, self.folder = database, location, name, folder
        self.clock: Callable[[], float] = time.time
        self.synced: dict[str | Path, str | None] = {}
        """The paths and URLs that this process has synced into it, each with its encoding."""
        settings = self.settings()
        try:
            self.encoder_name, self.signature = settings["encoder"], settings["probe"]
            self.probe = np.array(json.loads(self.signature), np.float32)
        except (KeyError, ValueError) as error:
            raise self.damaged("it does not say which encoder built it") from error

    @abstractmethod
    def reading(self, where: Filter = ()) -> AbstractContextManager[View]:
        """Everything that has been written so far, and nothing that is written meanwhile."""

    @abstractmethod
    def indexing(self) -> AbstractContextManager[None]:
        """One process at a time may change the documents. Records can be written meanwhile."""

    @abstractmethod
    def save_derived(self, finished: bool = False) -> None:
        """Keeps searching fast. Call it after writing, and say when the work is `finished`."""

    @abstractmethod
    def check_integrity(self) -> None: ...

    @abstractmethod
    def is_current(self) -> bool:
        """Whether it is still open on what its location now holds."""

    @abstractmethod
    def reopened(self) -> "Store": ...

    @abstractmethod
    def damaged(self, cause: object) -> RagDialogError: ...

    @abstractmethod
    def _begin_writes(self) -> Writes:
        """Within a transaction, which from then on is the only one that writes."""

    @contextmanager
    def writing(self) -> Iterator[Writes]:
        """One transaction. Other writers wait for it, so nothing slow belongs in it."""
        with self.database.transaction(write=True):
            writes = self._begin_writes()
            self._check_encoder()
            writes.drop_expired(self.clock())
            yield writes
            self._end_writes(writes)

    def settings(self) -> dict[str, str]:
        """Without the lessons, and those that only indexing reads."""
        query = f"SELECT * FROM settings WHERE {OF_THE_ENCODER}"
        return dict(self.database.rows(query, *KEPT_APART))

    def setting_names(self, prefix: str) -> list[str]:
        query = "SELECT name FROM settings WHERE name LIKE ?"
        return [name for (name,) in self.database.rows(query, f"{prefix}%")]

    def setting(self, name: str) -> str | None:
        rows = self.database.rows("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def documents(self) -> list[Document]:
        rows = self.database.rows("SELECT * FROM documents ORDER BY name")
        query = "SELECT * FROM settings WHERE name LIKE ?"
        details = dict(self.database.rows(query, f"{DOCUMENT_DETAILS}%"))
        return [Document.from_row(row, details.get(DOCUMENT_DETAILS + row[0])) for row in rows]

    def document(self, name: str) -> Document | None:
        rows = self.database.rows("SELECT * FROM documents WHERE name = ?", name)
        return Document.from_row(rows[0], self.setting(DOCUMENT_DETAILS + name)) if rows else None

    def sizes(self) -> dict[str, tuple[int, int]]:
        """The numbers of sections and of passages, by document. Expired records do not count."""
        rows = self.database.rows(
            "SELECT document, count(*), sum(passage_count) FROM sections WHERE key NOT IN "
            "(SELECT key FROM sections WHERE expires <= ?) GROUP BY document ORDER BY document",
            self.clock(),
        )
        return {name: (sections, passages) for name, sections, passages in rows}

    def held(self, section_id: str) -> StoredSection | None:
        query = "SELECT key, document, fingerprint, expires FROM sections WHERE id = ?"
        return next((StoredSection(*row) for row in self.database.rows(query, section_id)), None)

    def document_keys(self, name: str) -> list[int]:
        query = "SELECT key FROM sections WHERE document = ? ORDER BY position, key"
        return [key for (key,) in self.database.rows(query, name)]

    def document_entries(self, name: str) -> list[Entry]:
        with self.database.transaction(write=False):
            return [self.entry(key) for key in self.document_keys(name)]

    def first_sections(self, name: str, most: int) -> list[Section]:
        query = f"SELECT {PLACED_COLUMNS} FROM sections WHERE document = ? ORDER BY position"
        rows = self.database.rows(f"{query} LIMIT ?", name, most)
        return [read_placed(row).section for row in rows]

    def entry(self, key: int) -> Entry:
        return fetch_entry(self.database, len(self.probe), self.damaged, key)

    def scan(self) -> Iterator[tuple[int, PlacedSection, float | None]]:
        """The key and expiry of each section that there is now, a few at a time."""
        [(last,)], key = self.database.rows("SELECT max(key) FROM sections"), 0
        query = f"SELECT key, expires, {PLACED_COLUMNS} FROM sections WHERE key BETWEEN ? AND ?"
        while rows := self.database.rows(f"{query} ORDER BY key LIMIT 256", key + 1, last or 0):
            for key, expires, *placed in rows:
                yield key, read_placed(placed), expires

    def close(self) -> None:
        self.database.close()

    def _end_writes(self, writes: Writes) -> None:
        """The last step before the commit."""
        writes.log()

    def _check_encoder(self) -> None:
        if self.setting("probe") != self.signature:
            raise RagDialogError(
                f"The index in {self.location} has been embedded again, with "
                f"{self.setting('encoder')}, since it was opened with {self.encoder_name}. "
                "Open it again."
            )


def fetch_entry(
    database: Database, dimensions: int, damaged: Callable[[str], RagDialogError], key: int
) -> Entry:
    try:
        [row] = database.rows(f"SELECT {ENTRY_COLUMNS} FROM sections WHERE key = ?", key)
        return read_entry(row, dimensions)
    except (ValueError, TypeError) as error:
        raise damaged(f"section {key} is unreadable") from error
