"""The knowledge base: an index of documents, and the encoder that it was built with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from rag_dialog.knowledge.encoder_identity import describe_encoder, load_encoder
from rag_dialog.knowledge.filters import Where, make_filter
from rag_dialog.knowledge.indexing.plan import SyncReport
from rag_dialog.knowledge.indexing.records import delete_record, upsert_record
from rag_dialog.knowledge.indexing.removal import remove_sources
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.sync import preview, sync_sources
from rag_dialog.knowledge.locations import create_store, open_store, store_exists
from rag_dialog.knowledge.search import search
from rag_dialog.knowledge.sections import Source
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, full_name


class KnowledgeBase:
    """Made by `KnowledgeBase.open`. Threads may share one. See docs/knowledge.md."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder = store, encoder
        self._checked = False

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
        *sources: str | Path,
        encoding: str | None = None,
        exclude: str | Sequence[str] | None = None,
        base_url: str | None = None,
        max_pages: int | None = None,
        dry_run: bool = False,
        progress: bool = False,
    ) -> SyncReport:
        """Adds, updates and removes what lies under these paths and URLs, and nothing else.

        `encoding` is that of the text files that are not Unicode, and is remembered for each.
        `exclude` has patterns as in .gitignore, `base_url` is where a folder is published, and
        `max_pages` limits a website. Each source remembers those three; [] and "" clear them.
        """
        checked = Sources.checked(sources, encoding, exclude, base_url, max_pages)
        if dry_run:
            return preview(checked, self._store, progress)
        if not self._checked:  # it reads the whole file, so only once
            self._store.check_integrity()
            self._checked = True
        report = sync_sources(checked, self._store, self._encoder, progress)
        self._store.synced.update(dict.fromkeys(checked.roots, encoding))
        self._store.synced.update({site.start: encoding for site in checked.sites})
        return report

    def remove(self, *sources: str | Path) -> list[str]:
        """Removes the documents from these files, folders or URLs, and returns their names."""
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
