"""An index in a folder, and who may read or write it when."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sqlite.database import FILE_NAME, FORMAT_VERSION, IndexFile
from rag_dialog.knowledge.sqlite.failures import unwritable
from rag_dialog.knowledge.sqlite.follower import Follower
from rag_dialog.knowledge.sqlite.search_indexes import latest_position
from rag_dialog.knowledge.sqlite.snapshots import CHANGES_WORTH_SAVING, saved_state
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Writes
from rag_dialog.knowledge.view import View
from rag_dialog.sql.database import check_format

logger = logging.getLogger(__name__)

_SECTIONS_WORTH_ANTICIPATING = 100


class FolderStore(Store):
    """See `Store`."""

    database: IndexFile

    def __init__(self, location: str) -> None:
        if not (database := IndexFile(location)).exists():
            raise UsageError(f"There is no index in {location}. `rag-dialog index` builds one.")
        check_format(f"The index in {database.folder}", database.format_version(), FORMAT_VERSION)
        whole = database.folder.resolve()
        super().__init__(database, str(whole), whole.name, whole)
        self._follower = Follower(database, len(self.probe), self._check_encoder)
        self._next_saving = 0
        self._indexer: int | None = None
        self._opened = database.file.stat()

    @staticmethod
    def exists(location: str) -> bool:
        return IndexFile(location).exists()

    @staticmethod
    def create(location: str, settings: Mapping[str, str]) -> None:
        database = IndexFile(location)
        try:
            database.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make a folder at {location}: {error.strerror}.") from error
        with _locked(database.folder):
            if not database.exists():
                database.create(settings)

    @contextmanager
    def reading(self, where: Filter = ()) -> Iterator[View]:
        with self.database.transaction(write=False):
            yield self._follower.view(where, self.clock())

    @contextmanager
    def indexing(self) -> Iterator[None]:
        # Where nothing can be written, a sync can still find that nothing has changed.
        with _locked(self.folder) if os.access(self.folder, os.W_OK) else nullcontext():
            self._indexer = threading.get_ident()
            try:
                yield
            finally:
                self._indexer = None

    def save_derived(self, finished: bool = False) -> None:
        """Saves the search indexes if enough has changed.

        That takes time in step with the base, so until the work is `finished` it waits for a tenth
        of the base to change. A record's writer leaves it to any thread that is indexing.
        """
        if not finished and self._indexer not in (None, threading.get_ident()):
            return
        number = latest_position(self.database).number
        if finished or number >= self._next_saving:
            saved, sections = saved_state(self.folder)
            interval = max(CHANGES_WORTH_SAVING, 0 if finished else sections // 10)
            if not 0 <= number - saved < interval:
                if not self._follower.renew(wait=finished):
                    return
                saved = number
            self._next_saving = saved + interval

    def check_integrity(self) -> None:
        [(finding,)] = self.database.rows("PRAGMA quick_check(1)")
        if finding != "ok":
            raise self.damaged(finding.splitlines()[-1])

    def is_current(self) -> bool:
        """SQLite goes on writing to a file that has been deleted."""
        try:
            same = os.path.samestat(self._opened, self.database.file.stat())
        except OSError:
            return False
        return same and not self.database.closed

    def reopened(self) -> Store:
        return FolderStore(self.location)

    def damaged(self, cause: object) -> RagDialogError:
        return self.database.damaged(cause)

    def _begin_writes(self) -> Writes:
        return Writes(self.database)

    def _end_writes(self, writes: Writes) -> None:
        super()._end_writes(writes)
        if writes.added >= _SECTIONS_WORTH_ANTICIPATING:
            self._follower.anticipate()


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
        raise unwritable(folder, error) from error
    try:
        yield
    finally:
        lock.release()
