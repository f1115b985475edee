"""Writes a default model, or a classifier that was tuned from one, into a folder."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rag_dialog.models.adapter import is_adapter
from rag_dialog.models.backend import ModelCard
from rag_dialog.models.building import transformers
from rag_dialog.models.building.checkpoint import WORDS, Checkpoint
from rag_dialog.models.building.graph import Graph
from rag_dialog.models.building.pieces import write_pieces
from rag_dialog.models.names import (
    DEFAULT_ENCODER,
    DEFAULT_RERANKER,
    ENGLISH_ENCODER,
    ENTAILMENT_MODEL,
    TUNED_BASE,
)
from rag_dialog.models.onnx_backend import CARD_FILE, MODEL_FILE
from rag_dialog.models.revisions import known_revision
from rag_dialog.models.vocabulary import PIECES_FILE, TOKENIZER_FILE
from rag_dialog.models.word_vectors import WORDS_FILE, write_word_vectors

logger = logging.getLogger(__name__)

_WORDS_AT_A_TIME = 4096


class _Design(NamedTuple):
    """What sentence-transformers reads from a model's settings. The tests compare the two."""

    head: Callable[[Graph, Checkpoint], dict[str, str]]
    window: int
    vocabulary: str
    megabytes: int
    """Of its download."""
    exact: bool = False
    """For the models whose decisions are too fine for 8 bits."""


_DESIGNS = {
    DEFAULT_ENCODER: _Design(transformers.mean_of_tokens, 128, PIECES_FILE, 480),
    ENGLISH_ENCODER: _Design(transformers.mean_of_tokens, 256, TOKENIZER_FILE, 90),
    DEFAULT_RERANKER: _Design(transformers.relevance, 512, PIECES_FILE, 490),
    TUNED_BASE: _Design(transformers.first_token, 512, PIECES_FILE, 230, exact=True),
    ENTAILMENT_MODEL: _Design(transformers.entailment, 512, TOKENIZER_FILE, 570, exact=True),
}


def build(name: str, folder: Path) -> None:
    base = TUNED_BASE if is_adapter(name) else name
    size = _DESIGNS[base].megabytes
    logger.warning("Fetching and preparing %s (%d MB). This happens once.", base, size)
    model = Checkpoint(base, name if is_adapter(name) else None)
    design, config = _DESIGNS[base], model.config
    convert = write_pieces if design.vocabulary == PIECES_FILE else shutil.copyfile
    convert(model.file(TOKENIZER_FILE), folder / design.vocabulary)
    words, width = config["vocab_size"], config["hidden_size"]
    starts = range(0, words, _WORDS_AT_A_TIME)
    blocks = (model.rows(WORDS, at, min(at + _WORDS_AT_A_TIME, words)) for at in starts)
    write_word_vectors(blocks, folder / WORDS_FILE)
    graph = Graph(width, config["layer_norm_eps"], design.exact)
    graph.save(design.head(graph, model), folder / MODEL_FILE)
    card = ModelCard(
        revision=str(known_revision(name)),
        window=design.window,
        prompts={"query": "", "document": ""},
        words=(words, width),
    )
    (folder / CARD_FILE).write_text(card.model_dump_json(), encoding="utf-8")
