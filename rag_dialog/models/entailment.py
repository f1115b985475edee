"""Judges whether a text implies a statement, in either language."""

from functools import cached_property

from rag_dialog.errors import ModelError, RagDialogError
from rag_dialog.models.backend import Floats
from rag_dialog.models.loading import load_default
from rag_dialog.models.names import ENTAILMENT_MODEL
from rag_dialog.models.onnx_backend import OnnxBackend


class Entailment:
    """It is loaded on first use: only a bot with an LLM needs it."""

    def judge(self, text: str, statement: str) -> Floats:
        """The logits of entailment, neither, and contradiction."""
        return self._model.classify(text, statement)

    @cached_property
    def _model(self) -> OnnxBackend:
        try:
            return load_default(ENTAILMENT_MODEL)
        except RagDialogError as error:
            raise ModelError(f"Written answers cannot be checked. {error}") from error
