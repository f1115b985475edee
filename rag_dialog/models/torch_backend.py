"""Runs a model through sentence-transformers: the reference, the fallback and the GPU path."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from huggingface_hub import resolve_revision
from sentence_transformers import CrossEncoder, SentenceTransformer

from rag_dialog.errors import RagDialogError
from rag_dialog.models import adapter
from rag_dialog.models.backend import READ_LAYERS, Encoded, Floats, ModelCard, Role
from rag_dialog.models.names import DOWNLOAD_ADVICE, Kind, is_folder
from rag_dialog.models.revisions import known_revision

_LONGEST_WINDOW = 8192  # for models that state none, such as static embeddings


class TorchBackend:
    def __init__(self, name: str, kind: Kind, device: str, **model_kwargs: str) -> None:
        self.name = f"sentence-transformers ({device})"
        if device == "cpu":  # half precision is slow there, and cannot be exported or quantised
            model_kwargs["dtype"] = "float32"
        load = _load_tuned if adapter.is_adapter(name) else _load
        self.model, revision = load(name, kind, device, model_kwargs)
        self.card = ModelCard(
            revision=revision,
            window=min(self.model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW),
            prompts={
                "query": self._prompt("query"),
                "document": self._prompt("document", "passage", "corpus"),
            },
        )
        # The library reconfigures its tokenizer on each call, which is not thread-safe.
        self._lock = threading.Lock()

    def _prompt(self, *names: str) -> str:
        prompts = (
            self.model.prompts.get(name) for name in (*names, self.model.default_prompt_name)
        )
        return str(next(filter(None, prompts), ""))

    def count(self, text: str) -> int:
        tokenizer = self.model.tokenizer
        with self._lock:
            if hasattr(tokenizer, "tokenize"):
                return len(tokenizer.tokenize(text))
            return len(tokenizer.encode(text, add_special_tokens=False))

    def embed(self, texts: Sequence[str], role: Role) -> Floats:
        encode = self.model.encode_query if role == "query" else self.model.encode_document
        with self._lock:
            vectors = encode(list(texts), prompt=self.card.prompts[role], show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def score(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        with self._lock:
            logits = self.model.predict(
                list(pairs),
                prompt=self.card.prompts["query"],
                activation_fn=torch.nn.Identity(),
                show_progress_bar=False,
            )
        return np.asarray(logits, dtype=np.float32)

    def encode(self, query: str, passage: str) -> Encoded:
        fitted = {"truncation": True, "max_length": self.card.window, "return_tensors": "pt"}
        with self._lock, torch.no_grad():
            tokens = self.model.tokenizer([query], [passage], return_offsets_mapping=True, **fitted)
            offsets = zip(tokens.pop("offset_mapping")[0], tokens.sequence_ids(), strict=True)
            output = self.model[0].auto_model(
                **tokens.to(self.model.device), output_hidden_states=True
            )
        states = torch.stack([output.hidden_states[layer][0] for layer in READ_LAYERS], dim=1)
        ends = [int(end) for (_, end), side in offsets if side == 1]
        return Encoded(output.logits.item(), states.float().cpu().numpy(), ends)


def _load_tuned(file: str, kind: Kind, device: str, kwargs: dict[str, str]) -> tuple[Any, str]:
    base, revision = adapter.read_array(file, "base").tolist()
    model, _ = _load(base, kind, "cpu", {**kwargs, "dtype": "float32"}, revision)
    parameters = dict(model[0].auto_model.named_parameters())
    for name, (rows, change) in adapter.read_changes(file).items():
        np.atleast_2d(parameters[name].detach().numpy())[rows] += change
    return model.to(device), str(known_revision(file))


def _load(
    name: str, kind: Kind, device: str, model_kwargs: dict[str, str], revision: str | None = None
) -> tuple[Any, str]:
    """The model and its revision."""
    model_class: Any = SentenceTransformer if kind == "encoder" else CrossEncoder
    revision = revision or known_revision(name)
    try:
        cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        revision = revision or resolve_revision(name, cache_dir=cache).resolved
        commit = None if is_folder(name) else revision
        model = model_class(name, device=device, revision=commit, model_kwargs=model_kwargs)
    except Exception as error:  # the hub client, transformers and torch each raise their own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        advice = (
            "Check that the folder holds a sentence-transformers model."
            if is_folder(name)
            else DOWNLOAD_ADVICE
        )
        raise RagDialogError(
            f"Cannot load the {kind} {name} on {device}. {advice} ({cause})"
        ) from error
    if kind == "reranker" and model.num_labels != 1:
        raise RagDialogError(
            f"{name} is a classifier with {model.num_labels} labels. A reranker gives one score."
        )
    return model, revision
