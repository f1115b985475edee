"""The knowledge base: an index of documents, and the encoder that it was built with."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.filters import Where, make_filter
from rag_dialog.knowledge.indexing.files import list_files
from rag_dialog.knowledge.indexing.plan import SyncReport
from rag_dialog.knowledge.indexing.records import delete_record, upsert_record
from rag_dialog.knowledge.indexing.removal import remove_sources
from rag_dialog.knowledge.indexing.sync import preview, sync_files
from rag_dialog.knowledge.keywords import terms
from rag_dialog.knowledge.sections import Source
from rag_dialog.knowledge.signatures import describe_encoder, load_encoder
from rag_dialog.knowledge.sqlite.store import Store
from rag_dialog.language import LANGUAGES
from rag_dialog.messages import check_message
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER, full_name
from rag_dialog.textfiles import check_encoding

_KEYWORD_SHARE = 0.4
_LEAST_CANDIDATES = 30


class KnowledgeBase:
    """Made by `KnowledgeBase.open`. Threads may share one. See docs/knowledge.md."""

    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store, self._encoder = store, encoder
        self._checked = False

    @classmethod
    def open(
        cls, location: str | Path, *, create: bool = False, encoder: str | Path | None = None
    ) -> Self:
        """Opens the index in a folder.

        `encoder` is a sentence-transformers name or folder. Without it an existing index uses the
        encoder that built it, and a new one the default.
        """
        wanted = None if encoder is None else full_name(encoder, "encoder")
        if create and not Store.exists(location):
            model = Encoder(wanted or DEFAULT_ENCODER)  # if this fails, nothing is left behind
            Store.create(location, describe_encoder(model))
        store = Store.open(location)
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
            self._store.database.check_integrity()
            self._checked = True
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
        query = check_message(query, "query")
        if not isinstance(k, int) or k < 1:
            raise UsageError(f"k must be a whole number from 1 up, not {k!r}.")
        vector, depth = self._encoder.embed_query(query), max(k, _LEAST_CANDIDATES)
        with self._store.reading(make_filter(where)) as view:
            keywords = KeywordQuery(view, Counter(terms(query)))
            near = [key for language in LANGUAGES for key in view.nearest(vector, depth, language)]
            entries = view.entries(dict.fromkeys(near + keywords.best(depth)))
        # BM25 alone all but ignores a word that a long section has once.
        matches = (keywords.scores(entries) + keywords.coverage(entries)) / 2
        scores = {
            entry: float((1 - _KEYWORD_SHARE) * (entry.text_vectors @ vector).max())
            + float(_KEYWORD_SHARE * match)
            for entry, match in zip(entries, matches, strict=True)
        }
        best = sorted(entries, key=lambda entry: -scores[entry])[:k]
        return [entry.section.as_source(scores[entry]) for entry in best]

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
