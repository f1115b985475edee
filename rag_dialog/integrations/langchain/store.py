"""A knowledge base as LangChain's `VectorStore`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore

from rag_dialog.errors import UsageError
from rag_dialog.integrations.langchain.embeddings import RagDialogEmbeddings
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.filters import Where
from rag_dialog.knowledge.indexing.records import RECORDS
from rag_dialog.knowledge.sections import Source

Scored = list[tuple[Document, float]]


class RagDialogVectorStore(VectorStore):
    """It searches the whole base, and what it adds are records. Scores run from 0 up to 1."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[Any, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        index: str | Path | None = None,
        **kwargs: Any,
    ) -> Self:
        if index is None or not isinstance(embedding, RagDialogEmbeddings):
            raise UsageError(
                "Give `index`, a folder or a postgresql:// URL, and RagDialogEmbeddings(model): "
                "an index loads its own encoder when it is opened."
            )
        store = cls(KnowledgeBase.open(index, create=True, encoder=embedding.model))
        store.add_texts(texts, metadatas, ids=ids, **kwargs)
        return store

    @property
    def embeddings(self) -> Embeddings:
        return RagDialogEmbeddings(self.kb._encoder.name)

    def add_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        """A `title` in the metadata becomes the record's, and `ttl` makes the records expire."""
        given = kwargs.get("ids") or [document.id for document in documents]
        if len(given) != len(documents):
            raise UsageError(f"There are {len(given)} ids for {len(documents)} documents.")
        if blank := [n for n, each in enumerate(documents) if not each.page_content.strip()]:
            raise UsageError(f"Document {blank[0]}, counted from 0, has no text. None was added.")
        ids = [uuid4().hex if each in (None, "") else str(each) for each in given]
        for id, document in zip(ids, documents, strict=True):
            title = document.metadata.get("title")
            self.kb.upsert(
                id,
                text=document.page_content,
                title=title if isinstance(title, str) else None,
                ttl=kwargs.get("ttl"),
                metadata=document.metadata,
            )
        return ids

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        if ids is None:
            raise UsageError('Give the ids. `kb.remove("records")` removes every record.')
        for id in ids:
            self.kb.delete(id)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        with self.kb._store.reading() as view:
            found = filter(None, map(view.find, map(str, ids)))
            return [as_document(entry.section.as_source(0)) for entry in found]

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, **kwargs)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, filter: Where | None = None, **kwargs: Any
    ) -> Scored:
        if unknown := kwargs.keys() - {"score_threshold"}:  # a misspelt filter must not be ignored
            raise UsageError(f"A search takes `k`, `filter` and `score_threshold`, not {unknown}.")
        least = kwargs.get("score_threshold") or 0
        sources = self.kb.search(query, k, where=filter)
        return [(as_document(each), each.score) for each in sources if each.score >= least]

    def max_marginal_relevance_search(self, *args: Any, **kwargs: Any) -> list[Document]:
        raise NotImplementedError("This store has no MMR. Search by similarity.")

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> Scored:
        return self.similarity_search_with_score(query, k, **kwargs)

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> Scored:
        return await run_in_executor(None, self.similarity_search_with_score, query, k, **kwargs)


def as_document(source: Source) -> Document:
    """A record has exactly its own metadata, and a file's section also says where it is from."""
    names = dict.fromkeys(("source", "document"), source.document)  # LangChain's, and a filter's
    place = {**names, "headings": source.headings, "pages": source.pages}
    place |= {"url": source.url} if source.url else {}
    metadata = source.metadata if source.document == RECORDS else place | source.metadata
    return Document(source.text, id=source.id, metadata=metadata)
