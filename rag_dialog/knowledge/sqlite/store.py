"""An index's folder: what it holds, and who may read or write it when."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from filelock import FileLock, Timeout

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.entries import Entry, Placed
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sqlite.database import FILE_NAME, Database
from rag_dialog.knowledge.sqlite.derived import latest_position
from rag_dialog.knowledge.sqlite.follower import Follower, fetch_entry
from rag_dialog.knowledge.sqlite.rows import PLACED_COLUMNS, read_placed
from rag_dialog.knowledge.sqlite.snapshots import CHANGES_WORTH_SAVING, load_derived, saved_state
from rag_dialog.knowledge.sqlite.writes import Document, Writes
from rag_dialog.knowledge.view import View

logger = logging.getLogger(__name__)


class Held(NamedTuple):
    """Where a section is, and enough to tell whether it has changed."""

    key: int
    document: str
    fingerprint: bytes
    expires: float | None


class Store:
    """Threads and processes may share one folder."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        database.check_format()
        self.database, self.folder, self.clock = database, database.folder, clock
        settings = self.settings()
        try:
            self.encoder_name, self.signature = settings["encoder"], settings["probe"]
            self.probe = np.array(json.loads(self.signature), np.float32)
        except (KeyError, ValueError) as error:
            raise database.damaged("it does not say which encoder built it") from error
        self._follower = Follower(database, len(self.probe))
        self._next_saving = 0
        self._opened = database.file.stat()

    @staticmethod
    def exists(location: str | Path) -> bool:
        return _database(location).exists()

    @staticmethod
    def create(location: str | Path, settings: Mapping[str, str]) -> None:
        """Does nothing if another process comes first."""
        database = _database(location)
        try:
            database.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make a folder at {location}: {error.strerror}.") from error
        with _locked(database.folder):
            if not database.exists():
                database.create(settings)

    @classmethod
    def open(cls, location: str | Path) -> Self:
        if not (database := _database(location)).exists():
            raise UsageError(f"There is no index in {location}. `rag-dialog index` builds one.")
        return cls(database)

    @contextmanager
    def reading(self, where: Filter = ()) -> Iterator[View]:
        """Everything that has been written so far, and nothing that is written meanwhile."""
        with self.database.transaction(write=False):
            yield self._follower.view(where, self.clock(), self._check_encoder)

    @contextmanager
    def writing(self) -> Iterator[Writes]:
        """One transaction. Other writers wait for it, so nothing slow belongs in it."""
        with self.database.transaction(write=True) as connection:
            self._check_encoder()
            writes = Writes(connection)
            writes.drop_expired(self.clock())
            yield writes
            writes.log()

    def indexing(self) -> AbstractContextManager[None]:
        """One process at a time may change the documents. Records can be written meanwhile."""
        # Where nothing can be written, a sync can still find that nothing has changed.
        return _locked(self.folder) if os.access(self.folder, os.W_OK) else nullcontext()

    def save_derived(self, finished: bool = False) -> None:
        """Saves the search indexes if enough has changed. Call it after writing.

        That takes time in step with the base, so until the work is `finished` it waits for a tenth
        of the base to change.
        """
        number = latest_position(self.database).number
        if finished or number >= self._next_saving:
            saved, sections = saved_state(self.folder)
            interval = max(CHANGES_WORTH_SAVING, 0 if finished else sections // 10)
            if not 0 <= number - saved < interval:
                with self.database.transaction(write=False):
                    self._check_encoder()
                    load_derived(self.database, len(self.probe))
                saved = number
            self._next_saving = saved + interval

    def settings(self) -> dict[str, str]:
        return dict(self.database.rows("SELECT * FROM settings"))

    def setting(self, name: str) -> str | None:
        rows = self.database.rows("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def documents(self) -> list[Document]:
        return [Document(*r) for r in self.database.rows("SELECT * FROM documents ORDER BY name")]

    def sizes(self) -> dict[str, tuple[int, int]]:
        """The numbers of sections and of passages, by document. Expired records do not count."""
        rows = self.database.rows(
            "SELECT document, count(*), sum(passage_count) FROM sections WHERE key NOT IN "
            "(SELECT key FROM sections WHERE expires <= ?) GROUP BY document",
            self.clock(),
        )
        return {name: (sections, passages) for name, sections, passages in rows}

    def held(self, section_id: str) -> Held | None:
        query = "SELECT key, document, fingerprint, expires FROM sections WHERE id = ?"
        return next((Held(*row) for row in self.database.rows(query, section_id)), None)

    def document_keys(self, name: str) -> list[int]:
        query = "SELECT key FROM sections WHERE document = ? ORDER BY position"
        return [key for (key,) in self.database.rows(query, name)]

    def document_entries(self, name: str) -> list[Entry]:
        with self.database.transaction(write=False):
            return [self.entry(key) for key in self.document_keys(name)]

    def entry(self, key: int) -> Entry:
        return fetch_entry(self.database, len(self.probe), key)

    def scan(self) -> Iterator[tuple[int, Placed, float | None]]:
        """The key and expiry of each section that there is now, a few at a time."""
        [(last,)], key = self.database.rows("SELECT max(key) FROM sections"), 0
        query = f"SELECT key, expires, {PLACED_COLUMNS} FROM sections WHERE key BETWEEN ? AND ?"
        while rows := self.database.rows(f"{query} ORDER BY key LIMIT 256", key + 1, last):
            for key, expires, *placed in rows:
                yield key, read_placed(placed), expires

    def is_current(self) -> bool:
        """Whether it is open on the folder's file. SQLite goes on writing to a deleted one."""
        try:
            same = os.path.samestat(self._opened, self.database.file.stat())
        except OSError:
            return False
        return same and self.database.close.alive

    def close(self) -> None:
        self.database.close()

    def _check_encoder(self) -> None:
        if self.setting("probe") != self.signature:
            raise RagDialogError(
                f"The index in {self.folder} has been embedded again, with "
                f"{self.setting('encoder')}, since it was opened with {self.encoder_name}. "
                "Open it again."
            )


def _database(location: str | Path) -> Database:
    if "://" in str(location):
        raise UsageError("An index is a folder; database URLs are not supported.")
    return Database(Path(location).expanduser())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock of a process that dies."""
    lock = FileLock(folder / f"{FILE_NAME}.lock")
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Waiting for another process that is indexing into %s.", folder)
            lock.acquire()
    except OSError as error:
        raise RagDialogError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
