"""The knowledge bases that one bot reads."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.encoder_identity import same_encoder
from rag_dialog.knowledge.filters import DOCUMENT, Filter
from rag_dialog.knowledge.held_out import HeldOutView
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.union import UnionView
from rag_dialog.knowledge.view import View

_CACHED_UNIONS = 16
_NOTHING: Filter = ((DOCUMENT, ()),)


class _Current(threading.local):
    view: View | None = None
    where: Filter = ()
    without: frozenset[str] = frozenset()


class Bases:
    """Holds one view for a whole turn, so that no write can come between two of its searches."""

    def __init__(self, stores: Sequence[Store], where: Filter = ()) -> None:
        self._stores, self._where = _by_name(stores), where
        self.first = stores[0]
        for other in stores[1:]:
            if not same_encoder(self.first.probe, other.probe):
                raise UsageError(
                    f"A bot's bases need one encoder, but {self.first.location} has "
                    f"{self.first.encoder_name} and {other.location} has {other.encoder_name}. "
                    "`rag-dialog reembed` changes an index's encoder."
                )
        self._current = _Current()
        self._without = lru_cache(_CACHED_UNIONS)(HeldOutView)
        names = list(self._stores)
        self._union = lru_cache(_CACHED_UNIONS)(
            lambda *views: UnionView(dict(zip(names, views, strict=True)))
        )

    @contextmanager
    def reading(self, where: Filter = (), hidden: Collection[int] = ()) -> Iterator[View]:
        """Within another reading of this thread, it gives that one's view.

        The bases at the places in `hidden` seem empty.
        """
        if self._current.view:
            yield self._current.view
            return
        with ExitStack() as stack:
            readings = (
                store.reading(_NOTHING if place in hidden else self._where + where)
                for place, store in enumerate(self._stores.values())
            )
            views = [stack.enter_context(reading) for reading in readings]
            view: View = self._union(*views) if views[1:] else views[0]
            if self._current.without:
                view = self._without(view, self._current.without)
            self._current.view, self._current.where = view, where
            try:
                yield view
            finally:
                self._current.view = None

    @contextmanager
    def holding_out(self, ids: Collection[str]) -> Iterator[None]:
        """This thread's readings lack these sections meanwhile."""
        self._current.without = frozenset(ids)
        try:
            yield
        finally:
            self._current.without = frozenset()

    @property
    def view(self) -> View:
        assert self._current.view, "only within a reading"
        return self._current.view

    @property
    def where(self) -> Filter:
        """The bot's filter, and within a reading that one's."""
        return self._where + (self._current.where if self._current.view else ())

    def setting(self, name: str) -> str | None:
        return self.first.setting(self._scoped(name))

    def save_setting(self, name: str, value: str) -> None:
        """The first base keeps it, and it holds only for these bases together."""
        with self.first.writing() as writes:
            writes.save_settings({self._scoped(name): value})

    def _scoped(self, name: str) -> str:
        return "\n".join([name, *sorted(list(self._stores)[1:])])


def _by_name(stores: Sequence[Store]) -> dict[str, Store]:
    """A base is named for its folder or schema. One that is given twice counts once."""
    named: dict[str, Store] = {}
    for store in {store.location: store for store in stores}.values():
        named[f"{store.name} ({len(named) + 1})" if store.name in named else store.name] = store
    return named
