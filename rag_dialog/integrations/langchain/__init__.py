"""LangChain's interfaces. See docs/integrations.md."""

from rag_dialog.integrations.langchain.embeddings import RagDialogEmbeddings
from rag_dialog.integrations.langchain.retriever import RagDialogRetriever
from rag_dialog.integrations.langchain.runnable import RagDialogRunnable
from rag_dialog.integrations.langchain.store import RagDialogVectorStore

__all__ = ["RagDialogEmbeddings", "RagDialogRetriever", "RagDialogRunnable", "RagDialogVectorStore"]
