"""An encoder as LangChain's `Embeddings`."""

from pathlib import Path

from langchain_core.embeddings import Embeddings

from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_ENCODER


class RagDialogEmbeddings(Embeddings):
    """Unit vectors. A text past the model's window is the mean of its parts, and is not cut."""

    def __init__(self, model: str | Path = DEFAULT_ENCODER) -> None:
        self._encoder = Encoder(model)
        self.model = self._encoder.name

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self._encoder.embed_whole(text, "document").tolist() for text in texts]

    def embed_query(self, text: str) -> list[float]:
        vector: list[float] = self._encoder.embed_query(text).tolist()
        return vector
