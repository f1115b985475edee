"""A knowledge base as LangChain's `Retriever`."""

from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor

from rag_dialog.integrations.langchain.store import as_document
from rag_dialog.knowledge.base import KnowledgeBase


class RagDialogRetriever(BaseRetriever, extra="forbid"):
    """The `k` best sections, each with its `score` in its metadata. It has no history or gate."""

    kb: KnowledgeBase
    k: int = 4
    where: dict[str, Any] | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return self._search(query, k)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        return await run_in_executor(None, self._search, query, k)

    def _search(self, query: str, k: int | None) -> list[Document]:
        documents = []
        for source in self.kb.search(query, self.k if k is None else k, where=self.where):
            documents.append(document := as_document(source))
            document.metadata["score"] = source.score
        return documents
