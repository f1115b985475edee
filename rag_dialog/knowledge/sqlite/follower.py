"""Keeps a process's search indexes up with the database, and makes views of them."""

import threading
from _thread import LockType
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sqlite.database import IndexFile
from rag_dialog.knowledge.sqlite.search_indexes import SearchIndexes, latest_position
from rag_dialog.knowledge.sqlite.snapshots import load_derived, saved_state, stamp
from rag_dialog.knowledge.sqlite.view import FolderView
from rag_dialog.knowledge.stores.store import fetch_entry
from rag_dialog.knowledge.stores.writes import Position

_CACHED_ENTRIES = 2048
_CACHED_VIEWS = 16
_NOWHERE = Position(-1, 0)


class Follower:
    """This process's writers do the slow part of following, so that its readers need not wait."""

    def __init__(self, database: IndexFile, dimensions: int, check: Callable[[], None]) -> None:
        """`check` runs before anything is taken in."""
        self._database, self._dimensions, self._check = database, dimensions, check
        self._lock, self._working = threading.Lock(), threading.Lock()
        self._derived: SearchIndexes | None = None
        self._ahead: SearchIndexes | None = None
        """It takes the place of `_derived` at the next change."""
        self._views: dict[Filter, FolderView] = {}
        self._fetch = partial(fetch_entry, database, dimensions, database.damaged)
        self._entry: Callable[[int], Entry] = self._fetch
        self._stamp = 0
        self._worn_since: int | None = None

    def view(self, where: Filter, now: float) -> FolderView:
        """It must be the first read of a transaction, which fixes what the transaction sees.

        Since that happens under the lock, no thread sees less than has been taken in already.
        """
        with self._lock:
            derived = self._current()
            view = self._views.pop(where, None)
            if view is None or view.expires <= now:
                view = FolderView(self._database, derived, self._entry, where, now)
            self._views[where] = view
            if len(self._views) > _CACHED_VIEWS:
                del self._views[next(iter(self._views))]
            return view

    def anticipate(self) -> None:
        """Takes in what this thread is about to commit, while readers go on without it."""
        with _holding(self._working, wait=False) as alone:
            with self._lock, self._database.transaction(write=False):
                if not alone or self._derived is None:
                    return
                ahead = self._current().fork()
                if self._ahead:  # of a commit that failed, whose vectors are in the fork too
                    return
            followed = False
            try:
                followed = ahead.follow(self._database)
            finally:
                if not followed:
                    ahead.position = _NOWHERE
                self._ahead = ahead

    def renew(self, wait: bool) -> bool:
        """Saves the indexes, and gives them to the readers. False if another thread is at work."""
        with _holding(self._working, wait) as alone:
            if alone:
                with self._database.transaction(write=False):
                    self._check()
                    loaded = load_derived(self._database, self._dimensions)
                with self._lock:
                    if self._derived:
                        self._start_from(loaded)
            return alone

    def _current(self) -> SearchIndexes:
        latest = latest_position(self._database)
        if self._better_are_saved():
            self._derived = self._ahead = None
        if self._derived is None or self._derived.position != latest:
            self._check()
            self._views.clear()
            # One that fails halfway is not used again.
            derived, self._derived, self._ahead = self._ahead or self._derived, None, None
            if not (derived and derived.follow(self._database)):
                del derived  # not to hold two
                self._start_from(derived := load_derived(self._database, self._dimensions))
            self._derived = derived
            self._worn_since = (self._worn_since or latest.number) if derived.worn else None
        return self._derived

    def _better_are_saved(self) -> bool:
        """Making them can take minutes, so a reader leaves that to the process that wrote."""
        if self._worn_since is None or self._working.locked():
            return False
        before, self._stamp = self._stamp, stamp(self._database.folder)
        return before != self._stamp and saved_state(self._database.folder)[0] >= self._worn_since

    def _start_from(self, loaded: SearchIndexes) -> None:
        self._derived, self._ahead, self._worn_since = loaded, None, None
        self._entry = lru_cache(_CACHED_ENTRIES)(self._fetch)
        self._stamp = stamp(self._database.folder)
        self._views.clear()


@contextmanager
def _holding(lock: LockType, wait: bool) -> Iterator[bool]:
    held = lock.acquire(wait)
    try:
        yield held
    finally:
        if held:
            lock.release()
