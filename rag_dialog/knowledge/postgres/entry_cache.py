"""The sections that a process has lately read. Those that it lacks come in one round trip."""

import threading
from collections.abc import Callable, Sequence

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.stores.rows import ENTRY_COLUMNS, read_entry
from rag_dialog.sql.database import Database

_CACHED_ENTRIES = 2048
_READ = f"SELECT {ENTRY_COLUMNS} FROM sections WHERE key = ANY(?::bigint[])"


class EntryCache:
    def __init__(
        self, database: Database, dimensions: int, damaged: Callable[[str], RagDialogError]
    ) -> None:
        self._database, self._dimensions, self._damaged = database, dimensions, damaged
        self._lock = threading.Lock()
        self._recent: dict[int, Entry] = {}

    def read(self, keys: Sequence[int]) -> list[Entry]:
        with self._lock:
            found = {key: self._recent[key] for key in keys if key in self._recent}
        if missing := [key for key in keys if key not in found]:
            rows = {row[-1]: row for row in self._database.rows(_READ, missing)}
            for key in missing:
                try:
                    found[key] = read_entry(rows[key], self._dimensions)
                except (KeyError, ValueError, TypeError) as error:
                    raise self._damaged(f"section {key} is unreadable") from error
        with self._lock:
            for key, entry in found.items():
                found[key] = self._recent[key] = self._recent.pop(key, entry)
            while len(self._recent) > _CACHED_ENTRIES:
                del self._recent[next(iter(self._recent))]
        return [found[key] for key in keys]
