"""Keeps a process's search indexes up with the database, and makes views of them."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sqlite.database import IndexFile
from rag_dialog.knowledge.sqlite.derived import Derived, latest_position
from rag_dialog.knowledge.sqlite.snapshots import load_derived, stamp
from rag_dialog.knowledge.sqlite.view import FolderView
from rag_dialog.knowledge.stores.store import fetch_entry

_CACHED_ENTRIES = 2048
_CACHED_VIEWS = 16


class Follower:
    def __init__(self, database: IndexFile, dimensions: int) -> None:
        self._database, self._dimensions = database, dimensions
        self._lock = threading.Lock()
        self._derived: Derived | None = None
        self._views: dict[Filter, FolderView] = {}
        self._fetch = partial(fetch_entry, database, dimensions, database.damaged)
        self._entry: Callable[[int], Entry] = self._fetch
        self._stamp, self._worn = 0, False

    def view(self, where: Filter, now: float, check: Callable[[], None]) -> FolderView:
        """It must be the first read of a transaction, which fixes what the transaction sees.

        Since that happens under the lock, no thread sees less than has been taken in already.
        `check` runs before anything is.
        """
        with self._lock:
            latest = latest_position(self._database)
            # Making better indexes can take minutes, so a reader waits for the writer to save them.
            if self._worn and self._stamp != stamp(self._database.folder):
                self._derived = None
            if self._derived is None or self._derived.position != latest:
                check()
                self._views.clear()
                self._derived = self._caught_up()
                self._worn = self._derived.worn
            view = self._views.pop(where, None)
            if view is None or view.expires <= now:
                view = FolderView(self._database, self._derived, self._entry, where, now)
            self._views[where] = view
            if len(self._views) > _CACHED_VIEWS:
                del self._views[next(iter(self._views))]
            return view

    def _caught_up(self) -> Derived:
        derived, self._derived = self._derived, None  # one that fails halfway is not used again
        if derived and derived.follow(self._database):
            return derived
        del derived
        self._entry = lru_cache(_CACHED_ENTRIES)(self._fetch)
        loaded = load_derived(self._database, self._dimensions)
        self._stamp = stamp(self._database.folder)
        return loaded
