"""Brings an index into line with files and websites."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from threading import Event

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.indexing.embedding import Embedder
from rag_dialog.knowledge.indexing.moves import note_places
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.indexing.pending_vectors import pending_vectors
from rag_dialog.knowledge.indexing.plan import Change, SyncReport, make_plan
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.spool import Spool, spooling
from rag_dialog.knowledge.indexing.unread import note_unread
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.website.cache import Cache
from rag_dialog.knowledge.website.urls import Site
from rag_dialog.models.encoder import Encoder
from rag_dialog.progress import counting, report
from rag_dialog.text.language import detect_language


def preview(sources: Sources, store: Store | None, progress: bool = False) -> SyncReport:
    """What `sync_sources` would do. It needs no encoder, and no index."""
    with spooling() as spool, ExitStack() as stack:
        return make_plan(sources, store, spool, _caches(sources, store, stack), progress).report


def sync_sources(
    sources: Sources, store: Store, encoder: Encoder, progress: bool, stop: Event | None = None
) -> SyncReport:
    """Everything is read and checked before anything is written."""
    with store.indexing(), spooling(stop) as spool, ExitStack() as stack:
        caches = _caches(sources, store, stack)
        plan = make_plan(sources, store, spool, caches, progress)
        note_places(sources.roots, store)
        if plan.rules.options != Rules.of(store).options:
            with store.writing() as writes:
                plan.rules.save(writes)
        for cache in caches.values():
            with suppress(RagDialogError):  # the index may be read-only
                cache.save(store)
        if plan.relocated:
            with store.writing() as writes:
                for document in plan.relocated:
                    writes.save_document(document)
        if plan.transactions:
            plan.report.embedded = carry_out(plan.transactions, spool, store, encoder, progress)
        given = [*map(str, sources.roots), *(site.start for site in sources.sites)]
        note_unread(store, given, plan.report.failed, plan.report.skipped)
        store.save_derived(finished=True)
    return plan.report


def _caches(sources: Sources, store: Store | None, stack: ExitStack) -> dict[Site, Cache]:
    return {site: stack.enter_context(closing(Cache(site.start, store))) for site in sources.sites}


def carry_out(
    transactions: Sequence[Sequence[Change]],
    spool: Spool,
    store: Store,
    encoder: Encoder,
    progress: bool,
) -> int:
    """The number of passages that had to be embedded."""
    changes = [change for transaction in transactions for change in transaction]
    total = sum(change.new_sections for change in changes)
    sections = (each.section for change in changes for each in spool.sections(change.name))
    if progress and any(not s.is_a_row and detect_language(s.text) == "en" for s in sections):
        _ = encoder.english  # now, since its download would garble the bar
    with (
        pending_vectors(store.folder, store.signature) as pending,
        counting("Indexing", total, progress) as advance,
    ):
        embedder, done = Embedder(encoder, pending), 0
        for key in (key for change in changes for key in change.dropped if total):
            embedder.learn(store.entry(key))
        pending.keep()
        for transaction in transactions:
            # All the cutting and embedding comes first, since other writers wait for the commit.
            placed = (each for change in transaction for each in spool.sections(change.name))
            for entry in embedder.embed_all(placed):
                spool.hold(entry)
                advance()
                report("embedding", done := done + 1, total)
            _commit(transaction, spool.release(len(store.probe)), store)
            store.save_derived()
            pending.trim()
    return embedder.embedded


def _commit(changes: Sequence[Change], entries: Iterable[Entry], store: Store) -> None:
    with store.writing() as writes:
        for change in changes:
            if change.document:
                writes.drop(change.dropped)
                writes.save_document(change.document)
            else:
                writes.remove_document(change.name)
        for entry in entries:
            writes.add(entry)
