"""An index in a schema of PostgreSQL, and who may read or write it when."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from rag_dialog.cache import data_folder
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.postgres import vectors
from rag_dialog.knowledge.postgres.entry_cache import EntryCache
from rag_dialog.knowledge.postgres.migration import migrate
from rag_dialog.knowledge.postgres.schema import FORMAT_VERSION, SCHEMA, STORE
from rag_dialog.knowledge.postgres.view import PostgresView
from rag_dialog.knowledge.postgres.writes import PostgresWrites
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Position, Writes
from rag_dialog.knowledge.view import View
from rag_dialog.sql.database import check_format
from rag_dialog.sql.postgres import PostgresDatabase

logger = logging.getLogger(__name__)

_CACHED_VIEWS = 16
_CHANGES_WORTH_TUNING = 1000
_OLDEST_PGVECTOR = (0, 8)
_PGVECTOR = """
SELECT coalesce(installed_version, default_version) FROM pg_available_extensions
WHERE name = 'vector'
"""


class PostgresStore(Store):
    """See `Store`."""

    database: PostgresDatabase

    def __init__(self, url: str) -> None:
        database = PostgresDatabase(url)
        location, schema = database.location, database.schema
        if not (version := database.format_version(STORE)):
            raise UsageError(f"There is no index in {location}. `rag-dialog index` builds one.")
        check_format(f"The index in {location}", version, FORMAT_VERSION)
        if version < FORMAT_VERSION:
            migrate(database)
        super().__init__(database, location, schema, data_folder("pending", schema, location))
        self.url, self._lock = url, threading.Lock()
        self._position = Position(0, 0)
        self._entries = EntryCache(self.database, len(self.probe), self.damaged)
        self._views: dict[tuple[Position, Filter], PostgresView] = {}
        self._next_tuning = 0

    @staticmethod
    def exists(url: str) -> bool:
        with closing(PostgresDatabase(url)) as database:
            return bool(database.format_version(STORE))

    @staticmethod
    def create(url: str, settings: Mapping[str, str]) -> None:
        with closing(PostgresDatabase(url)) as database:
            found = [version for (version,) in database.rows(_PGVECTOR)]
            if not found or tuple(map(int, found[0].split(".")[:2])) < _OLDEST_PGVECTOR:
                raise RagDialogError(
                    f"An index needs pgvector 0.8 or later, and {database.location} has "
                    f"{next(iter(found), 'none')}. Install it on that server."
                )
            with database.creating(STORE, SCHEMA, FORMAT_VERSION) as new:
                if new:
                    Writes(database).save_settings(settings)

    @contextmanager
    def reading(self, where: Filter = ()) -> Iterator[View]:
        with self.database.transaction(write=False):
            yield self._view(self._latest(), where, self.clock())

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """The server frees the lock of a process that dies."""
        database, number = self.database, self.database.lock_number("indexing")
        with database.explained():
            holder = database.begin(write=True, for_locks=True)
            try:
                # With parameters, a statement would keep its snapshot, and hold back vacuuming.
                tried = holder.execute(f"SELECT pg_try_advisory_xact_lock({number})")
                if tried.fetchall() != [(True,)]:
                    logger.warning(
                        "Waiting for another process that is indexing into %s.", self.name
                    )
                    holder.patience = None
                    holder.execute(f"SELECT pg_advisory_xact_lock({number})")
                yield
            finally:
                database.end(holder)

    def save_derived(self, finished: bool = False) -> None:
        """Gives a large base its graphs, and the planner the sizes that it goes by."""
        number = self._latest().number
        if number < self._next_tuning and not finished:
            return
        self._next_tuning = number + max(_CHANGES_WORTH_TUNING, number // 10)
        with self.database.transaction(write=True):
            self.database.lock("writing")
            for language, count in self.database.rows("SELECT language, vectors FROM totals"):
                if count > vectors.MOST_EXACT_VECTORS:
                    vectors.Vectors(self.database, language, len(self.probe)).build_graph()
            self.database.rows("ANALYZE (SKIP_LOCKED) sections, labels, vectors, postings")

    def check_integrity(self) -> None:
        """The server checks its own pages as it reads them."""

    def is_current(self) -> bool:
        return not self.database.closed and bool(self.database.format_version(STORE))

    def reopened(self) -> Store:
        return PostgresStore(self.database.url)

    def damaged(self, cause: object) -> RagDialogError:
        return RagDialogError(
            f"The index in {self.location} is damaged ({cause}). Restore a backup, "
            "or index the documents into another schema."
        )

    def _begin_writes(self) -> Writes:
        self.database.lock("writing")
        return PostgresWrites(self.database)

    def _latest(self) -> Position:
        query = "SELECT number, token FROM changes ORDER BY number DESC LIMIT 1"
        for row in self.database.rows(query):
            return Position(*row)
        raise self.damaged("its change log is empty")

    def _view(self, position: Position, where: Filter, now: float) -> PostgresView:
        with self._lock:
            view = self._views.pop((position, where), None)
            if view is None or view.expires <= now:
                self._follow(position)
                view = PostgresView(self.database, len(self.probe), self._entries, where, now)
            self._views[position, where] = view
            if len(self._views) > _CACHED_VIEWS:
                del self._views[next(iter(self._views))]
            return view

    def _follow(self, position: Position) -> None:
        """A key means one section for good, unless a backup has been restored."""
        self._check_encoder()
        query = "SELECT 1 FROM changes WHERE number = ? AND token = ?"
        if not self.database.rows(query, *self._position):
            self._entries = EntryCache(self.database, len(self.probe), self.damaged)
        self._position = position
