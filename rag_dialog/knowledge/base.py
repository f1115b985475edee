"""The knowledge base: an index of documents, and the encoder that it was built with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from rag_dialog.knowledge.encoder_identity import describe_encoder, load_encoder
from rag_dialog.knowledge.filters import Where, make_filter
from rag_dialog.knowledge.indexing.files import list_files
from rag_dialog.knowledge.indexing.plan import SyncReport
from rag_dialog.knowledge.indexing.records import delete_record, upsert_record
from rag_dialog.knowledge.indexing.removal import remove_sources
from rag_dialog.knowledge.indexing.sync import preview, sync_files
from rag_dialog.knowledge.locations import create_store, open_store, store_exists
from rag_dialog.knowledge.search import search
from rag_dialog.knowledge.sections import Source
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, full_name
from rag_dialog.textfiles import check_encoding


class KnowledgeBase:
    """Made by `KnowledgeBase.open`. Threads may share one. See docs/knowledge.md."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder = store, encoder
        self._checked = False
        self._synced: set[Path] = set()

    @classmethod
    def open(
        cls, location: str | Path, *, create: bool = False, encoder: str | Path | None = None
    ) -> Self:
        """Opens the index in a folder, or at a postgresql:// URL.

        `encoder` is a sentence-transformers name or folder. Without it an existing index uses the
        encoder that built it, and a new one the default.
        """
        wanted = None if encoder is None else full_name(encoder, "encoder")
        if create and not store_exists(location):
            model = Encoder(wanted or DEFAULT_ENCODER)  # if this fails, nothing is left behind
            create_store(location, describe_encoder(model))
        store = open_store(location)
        return cls(store, load_encoder(store, wanted))

    def sync(
        self,
        *paths: str | Path,
        encoding: str | None = None,
        dry_run: bool = False,
        progress: bool = False,
    ) -> SyncReport:
        """Adds, updates and removes what lies under these files and folders, and nothing else.

        `encoding` is that of the text files that are not Unicode, and is remembered for each.
        """
        listing = list_files(paths)
        if encoding is not None:
            check_encoding(encoding)
        if dry_run:
            return preview(listing, self._store, encoding)
        if not self._checked:  # it reads the whole file, so only once
            self._store.check_integrity()
            self._checked = True
        self._synced.update(listing.sources)
        return sync_files(listing, self._store, self._encoder, encoding, progress)

    def remove(self, *sources: str | Path) -> list[str]:
        """Removes the documents from these files or folders, and returns their names."""
        return remove_sources(self._store, *sources)

    def upsert(
        self,
        id: str,
        *,
        text: str,
        title: str | None = None,
        ttl: float | None = None,
        metadata: Mapping[str, JsonValue] | None = None,
    ) -> None:
        """Adds or replaces a record that no `sync` touches. It expires after `ttl` seconds."""
        upsert_record(
            self._store, self._encoder, id=id, text=text, title=title, ttl=ttl, metadata=metadata
        )

    def delete(self, id: str) -> bool:
        """Removes a record that `upsert` added, and says whether there was one."""
        return delete_record(self._store, id)

    def search(self, query: str, k: int = 5, *, where: Where | None = None) -> list[Source]:
        """The `k` best sections by meaning and keywords, with no history, reranker or gate.

        With `where`, they are the best of those whose metadata has these values.
        """
        return search(self._store.reading(make_filter(where)), self._encoder, query, k)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
