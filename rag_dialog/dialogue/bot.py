"""A knowledge base, its settings, and the conversations that are held with it."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import cast
from uuid import uuid4

from pydantic import JsonValue, ValidationError

from rag_dialog.dialogue.conversation import Conversation
from rag_dialog.dialogue.flow import run
from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.node import MultiTurnNode
from rag_dialog.dialogue.outline import Outline
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.references.reference import Reference, check_references
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.sessions import Sessions
from rag_dialog.dialogue.settings import HistoryStrategy, LanguagePolicy, Settings
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import HANDOVER, NOT_FOUND, Localized
from rag_dialog.dialogue.understanding.paraphrases import MoveMatcher
from rag_dialog.dialogue.urgent.flow import UrgentFirst
from rag_dialog.dialogue.urgent.watches import Watches
from rag_dialog.errors import UsageError, explain
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.filters import Where, make_filter
from rag_dialog.knowledge.shelf import Shelf
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.names import DEFAULT_RERANKER
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.counterparts import Counterparts
from rag_dialog.retrieval.findings import Retriever
from rag_dialog.retrieval.plain import PlainRetriever
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.retrieval.scales import find_scale
from rag_dialog.retrieval.weights import shipped_probes, shipped_weights

logger = logging.getLogger(__name__)


class Bot:
    """Answers from a knowledge base. Threads may share one. See docs/configuration.md."""

    def __init__(
        self,
        kb: KnowledgeBase | Sequence[KnowledgeBase],
        *,
        not_found: Localized = NOT_FOUND,
        opening: Localized | None = None,
        threshold: float | None = None,
        top_k: int = 3,
        history: HistoryStrategy = "topics",
        rerank: bool = True,
        reranker: str | Path = DEFAULT_RERANKER,
        clarify: bool = True,
        handover: Localized = HANDOVER,
        contacts: Mapping[str, Localized] | None = None,
        other_language: LanguagePolicy = "quote",
        urgent: Mapping[str, object] | None = None,
        facets: Mapping[str, object] | None = None,
        warnings: Mapping[str, str] | None = None,
        where: Where | None = None,
        references: Sequence[Reference] = (),
    ) -> None:
        bases, references = _check_bases(kb), check_references(references)
        settings = Settings.checked(
            {
                "not_found": not_found,
                "opening": opening,
                "threshold": threshold,
                "top_k": top_k,
                "history": history,
                "rerank": rerank,
                "reranker": str(reranker),
                "clarify": clarify,
                "handover": handover,
                "contacts": contacts or {},
                "other_language": other_language,
                "urgent": urgent or None,
                "facets": facets or {},
                "warnings": warnings or {},
                "where": {} if where is None else where,
            }
        )
        self.kb = bases[0]
        """The first, if it has several."""
        self._shelf = shelf = Shelf([base._store for base in bases], make_filter(settings.where))
        encoder, fitted = self.kb._encoder, shipped_weights().encoder
        scale = find_scale(encoder, fitted.name, fitted.anchors)
        localize = Counterparts(shelf, scale).localize
        outline = Outline(shelf, localize, settings.facets, settings.warnings)
        self._inquiry = Inquiry(shelf, _make_retriever(shelf, encoder, settings), outline, settings)
        self._responder = Responder(self._inquiry, settings)
        moves = MoveMatcher(encoder, scale)
        consulted = References(references, encoder, scale)
        node = MultiTurnNode(self._inquiry, consulted, self._responder, moves)
        watch = Watches(settings.urgent, encoder, scale) if settings.urgent else None
        with shelf.reading() as view:
            if settings.where and not view.statistics()[0]:
                logger.warning("No section has the metadata %s.", settings.where)
            outline.check_headings()
            self._flow = UrgentFirst(node, watch, self._inquiry, self._responder)
        self._sessions = Sessions()
        if self._responder.gate()[1] == "uncalibrated":
            logger.warning(
                "The gate is uncalibrated: no threshold was fitted for these models and this "
                "history. `rag-dialog calibrate` fits a threshold to your own conversations."
            )

    @property
    def threshold(self) -> float:
        """The configured threshold, else the index's calibrated one, else the default."""
        return self._responder.gate()[0]

    def conversation(
        self,
        id: str | None = None,
        *,
        items: Mapping[str, JsonValue] | None = None,
        where: Where | None = None,
    ) -> Conversation:
        """Resumes the conversation with this id, or starts one, with `items` in its state.

        It sees only the sections whose metadata `where` matches, and keeps that when resumed.
        """
        wanted = make_filter(where)

        def start() -> State:
            try:
                blank = State.model_validate({"items": items or {}, "where": wanted})
            except ValidationError as error:
                raise UsageError(f"Items must be JSON values: {explain(error)}") from error
            opening, state = run(self._flow.start(blank, _now()))
            return state.but(opening=opening if opening.text else None)

        session = self._sessions.resume(uuid4().hex if id is None else id, start)
        if where is not None and wanted != session.state.where:
            raise UsageError(f"The conversation '{id}' was started with another `where`.")
        return Conversation(self._flow, self._shelf, self._sessions, session, _now)


def _check_bases(kb: object) -> list[KnowledgeBase]:
    bases = list(kb) if isinstance(kb, list | tuple) and kb else [kb]
    for base in bases:
        if not isinstance(base, KnowledgeBase):
            raise UsageError(
                f"A bot needs a KnowledgeBase or a list of them, not {base!r}. "
                "Use KnowledgeBase.open for an index, or load_bot for a folder of documents."
            )
    return cast(list[KnowledgeBase], bases)


def _make_retriever(shelf: Shelf, encoder: Encoder, settings: Settings) -> Retriever:
    if settings.history == "topics":
        reranker = Reranker(settings.reranker) if settings.rerank else None
        fitted = shipped_weights(), shipped_probes()
        return TopicRetriever(shelf, encoder, reranker, *fitted, settings.clarify)
    if isinstance(settings.history, int):
        return PlainRetriever(shelf, encoder, settings.history)
    return PlainRetriever(shelf, encoder, 1 if settings.history == "last" else None)


def _now() -> datetime:
    return datetime.now().astimezone()
