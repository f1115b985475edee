"""Brings an index into line with files on disk."""

from collections.abc import Iterable, Sequence

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.indexing.embedding import Embedder
from rag_dialog.knowledge.indexing.files import Listing
from rag_dialog.knowledge.indexing.moves import note_places
from rag_dialog.knowledge.indexing.pending_vectors import pending_vectors
from rag_dialog.knowledge.indexing.plan import Change, SyncReport, make_plan
from rag_dialog.knowledge.indexing.spool import Spool, spooling
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.encoder import Encoder
from rag_dialog.progress import counting


def preview(listing: Listing, store: Store | None, encoding: str | None) -> SyncReport:
    """What `sync_files` would do. It needs no encoder, and no index."""
    with spooling() as spool:
        return make_plan(listing, store, encoding, spool).report


def sync_files(
    listing: Listing, store: Store, encoder: Encoder, encoding: str | None, progress: bool
) -> SyncReport:
    """Everything is read and checked before anything is written."""
    with store.indexing(), spooling() as spool:
        plan = make_plan(listing, store, encoding, spool)
        note_places(listing.sources, store)
        if plan.relocated:
            with store.writing() as writes:
                for document in plan.relocated:
                    writes.save_document(document)
        if plan.transactions:
            plan.report.embedded = carry_out(plan.transactions, spool, store, encoder, progress)
        store.save_derived(finished=True)
    return plan.report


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
    with (
        pending_vectors(store.folder, store.signature) as pending,
        counting("Indexing", total, progress) as advance,
    ):
        embedder = Embedder(encoder, pending)
        for key in (key for change in changes for key in change.dropped if total):
            embedder.learn(store.entry(key))
        pending.keep()
        for transaction in transactions:
            # All the cutting and embedding comes first, since other writers wait for the commit.
            for placed in (each for change in transaction for each in spool.sections(change.name)):
                spool.hold(embedder.embed(placed))
                advance()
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
