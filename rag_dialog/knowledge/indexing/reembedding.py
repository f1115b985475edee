"""Changes an index's encoder. The text comes from the index, so the files are not needed."""

from contextlib import closing

from rag_dialog.knowledge.encoder_identity import describe_encoder
from rag_dialog.knowledge.indexing.embedding import Embedder
from rag_dialog.knowledge.indexing.pending_vectors import pending_vectors
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.encoder import Encoder
from rag_dialog.progress import counting


def reembed(store: Store, encoder: Encoder, progress: bool) -> int:
    """The number of passages that were embedded. `store` is of no use afterwards.

    All the vectors are made first, and one transaction then puts them in. It drops the
    calibrations, which belong to the old encoder.
    """
    settings = describe_encoder(encoder)
    total = sum(sections for sections, _ in store.sizes().values())
    with store.indexing(), pending_vectors(store.folder, settings["probe"]) as pending:
        embedder = Embedder(encoder, pending)
        with counting("Embedding", total, progress) as advance:
            for _ in embedder.embed_all(placed for _, placed, _ in store.scan()):
                advance()
        with store.writing() as writes:
            for key, placed, expires in store.scan():  # with the records that came meanwhile
                writes.drop([key])
                writes.add(embedder.embed(placed), expires)
            writes.start_afresh(settings)
    with closing(store.reopened()) as changed:
        changed.save_derived(finished=True)
    return embedder.embedded
