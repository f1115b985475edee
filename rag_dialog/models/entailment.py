"""Judges whether a text implies a statement, in either language."""

import threading
from functools import cache
from typing import Any

import numpy as np

from rag_dialog.errors import ModelError
from rag_dialog.models.backend import Floats

ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

_REVISION = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"  # the weights were fitted on its outputs
_lock = threading.Lock()  # for the tokenizer, and so that it is loaded once


class Entailment:
    """It runs on PyTorch, and is loaded on first use: only a bot with an LLM needs it."""

    def judge(self, text: str, statement: str) -> Floats:
        """The logits of entailment, neither, and contradiction."""
        with _lock:
            logits = _model().predict([(text, statement)], show_progress_bar=False)
        return np.asarray(logits[0], np.float32)


@cache
def _model() -> Any:
    from sentence_transformers import CrossEncoder
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        options = {"dtype": "float32"}
        return CrossEncoder(
            ENTAILMENT_MODEL, device="cpu", revision=_REVISION, model_kwargs=options
        )
    except Exception as error:  # the hub client, transformers and torch each raise their own
        raise ModelError(
            f"Cannot load {ENTAILMENT_MODEL}, which checks written answers: check the network."
        ) from error
