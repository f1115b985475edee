"""A knowledge base, its settings, and the conversations that are held with it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from pydantic import JsonValue, ValidationError

from rag_dialog.cache import cache_folder
from rag_dialog.dialogue.conversation import Conversation, Saved, open_conversation
from rag_dialog.dialogue.items.context import item_name
from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.items.startup import StartupItems
from rag_dialog.dialogue.node import MultiTurnNode
from rag_dialog.dialogue.outline import Topic, list_topics
from rag_dialog.dialogue.pipeline import plan, rebuild, understand
from rag_dialog.dialogue.references.reference import Reference, check_references
from rag_dialog.dialogue.reply import Reply
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.sessions.memory import MemorySessions
from rag_dialog.dialogue.sessions.session import Session, Sessions, check_id
from rag_dialog.dialogue.sessions.stored import StoredSessions
from rag_dialog.dialogue.settings import KEEP_DAYS, HistoryStrategy, LanguagePolicy, Settings
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.teaching import Lessons
from rag_dialog.dialogue.texts import HANDOVER, NOT_FOUND, Localized
from rag_dialog.dialogue.turn import Flow
from rag_dialog.errors import ConflictError, MessageError, UsageError, explain
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.bases import Bases
from rag_dialog.knowledge.filters import Where, make_filter
from rag_dialog.knowledge.search import search
from rag_dialog.knowledge.sections import Source
from rag_dialog.models.chat import LLM_TIMEOUT, ChatModel
from rag_dialog.models.names import DEFAULT_RERANKER

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

logger = logging.getLogger(__name__)


def local_time() -> datetime:
    return datetime.now().astimezone()


class Bot:
    """Answers from a knowledge base. Threads may share one. See docs/configuration.md."""

    def __init__(
        self,
        kb: KnowledgeBase | Sequence[KnowledgeBase] | None,
        *,
        not_found: Localized | None = NOT_FOUND,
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
        classifier: str | Path | None = None,
        uncovered: Sequence[str] | str | Path = (),
        facets: Mapping[str, object] | None = None,
        warnings: Mapping[str, str] | None = None,
        where: Where | None = None,
        public_metadata: Sequence[str] = (),
        startup_items: Sequence[str | InfoItem] = (),
        references: Sequence[Reference] = (),
        flow: Flow | None = None,
        llm: "BaseChatModel | str | None" = None,
        llm_url: str | None = None,
        llm_timeout: float = LLM_TIMEOUT,
        llm_context: int | None = None,
        write: bool = True,
        check: bool = True,
        judge: bool = True,
        rewrite: bool = False,
        second_opinion: bool = False,
        background: str = "",
        conversations: str | Path | None = None,
        keep_days: float = KEEP_DAYS,
        clock: Callable[[], datetime] = local_time,
    ) -> None:
        references = check_references(references)
        if flow is not None and not (hasattr(flow, "start") and hasattr(flow, "step")):
            raise UsageError(f"`flow` is a MultiTurnNode or a plugin's flow, not {flow!r:.80}.")
        if kb is None and flow is None and not references:
            raise UsageError("A bot with no KnowledgeBase needs a `flow` or `references`.")
        given = {name: value for name, value in locals().items() if name in Settings.model_fields}
        given |= {"rerank": rerank and kb is not None, "reranker": str(reranker)}
        given |= {"urgent": urgent or None, "conversations": conversations or None}
        unset = [
            name for name in ("contacts", "facets", "warnings", "where") if given[name] is None
        ]
        settings = Settings.checked(given | {name: {} for name in unset})
        limits = settings.llm_timeout, settings.llm_context
        model = None if llm is None else ChatModel(llm, llm_url, *limits)
        opened = [empty_base()] if kb is None else _check_bases(kb)
        self.kb = opened[0]
        """The first, if it has several."""
        self._bases = bases = Bases([base._store for base in opened], make_filter(settings.where))
        with bases.reading() as view:
            if settings.where and not view.statistics()[0]:
                logger.warning("No section has the metadata %s.", settings.where)
        self._services = Services(settings, bases, self.kb._encoder, references, model)
        self.lessons = Lessons(self._services, clock, usable=kb is not None)
        self._flow, self._clock = flow or MultiTurnNode(), clock
        collected = flow.items if isinstance(flow, MultiTurnNode) else ()
        self._startup = StartupItems(settings.startup_items, collected)
        self._has_flow, self._has_base = flow is not None, kb is not None
        self._sessions: Sessions = MemorySessions()
        if settings.conversations:
            self._sessions = StoredSessions(settings.conversations, settings.keep_days)
        if self._services.threshold()[1] == "uncalibrated":
            logger.warning(
                "The gate is uncalibrated: no threshold was fitted for these models and this "
                "history. `rag-dialog calibrate` fits a threshold to your own conversations."
            )

    @property
    def threshold(self) -> float:
        """The configured threshold, else the index's calibrated one, else the default."""
        return self._services.threshold()[0]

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
        name = uuid4().hex if id is None else check_id(id)
        session = self._sessions.resume(name, lambda: self._start(items, where))
        if where is not None and wanted != session.state.where:
            raise UsageError(f"The conversation '{id}' was started with another `where`.")
        return self._attach(session)

    def restore(self, saved: str | bytes) -> Conversation:
        """Resumes a conversation from what its `save` gave, in this process or another."""
        try:
            kept = Saved.model_validate_json(saved)
        except ValidationError as error:
            raise UsageError(
                f"This is not a conversation that this release can read: {explain(error):.200}"
            ) from error
        session = self._sessions.resume(kept.id, lambda: kept.state)
        with session.locked():
            session.replace(kept.state)
        return self._attach(session)

    def topics(self) -> list[Topic]:
        """What it can answer about. Of a large base, those of 1,000 sections in each language."""
        with self._bases.reading():
            return list_topics(self._services.outline, self._services.routes.pressing)

    def _start(self, items: object = None, where: Where | None = None) -> State:
        named = items or {}
        if isinstance(named, Mapping):
            named = {item_name(name): value for name, value in named.items()}
        try:
            blank = State.model_validate({"items": named, "where": make_filter(where)})
        except ValidationError as error:
            raise UsageError(f"Items must be JSON values: {explain(error)}") from error
        return open_conversation(self._flow, self._services, blank, self._clock())

    def _rebuild(self, earlier: Sequence[str]) -> State:
        """The state after these messages, as far as that needs no function to run again."""
        if earlier and self._has_flow:
            raise ConflictError(
                "No stored conversation has these earlier messages, and this bot's flow cannot be "
                "replayed without running its functions again. Give each chat a session_id."
            )
        return rebuild(self._services, self._start(), earlier, self._clock())

    def _urgent_reply(self, text: str) -> Reply | None:
        """To a message that belongs to no conversation, if it raises an alarm."""
        message, state = None, State()
        with suppress(MessageError):
            message = understand(self._services, state, text)
        if not (message and message.alarms):
            return None
        planned = plan(self._services, self._flow, state, message, self._clock(), None)
        list(planned.paragraphs.stream())
        return self._public(planned.paragraphs.reply())

    def _attach(self, session: Session, introduce: bool = False) -> Conversation:
        return Conversation(self._flow, self._services, session, self._clock, introduce)

    def _search(self, query: str, k: int, where: Where | None = None) -> list[Source]:
        """For a client: in all of its bases, within its own `where`."""
        found = search(self._bases.reading(make_filter(where)), self.kb._encoder, query, k)
        return [*map(self._public_source, found)]

    def _public(self, reply: Reply) -> Reply:
        """As a client may see it. Front matter and a table's other columns are often private."""
        return reply.model_copy(update={"sources": [*map(self._public_source, reply.sources)]})

    def _public_source(self, source: Source) -> Source:
        public = self._services.settings.public_metadata
        metadata = {name: value for name, value in source.metadata.items() if name in public}
        return source.model_copy(update={"metadata": metadata})


def empty_base() -> KnowledgeBase:
    return KnowledgeBase.open(cache_folder("indexes", "empty", ""), create=True)


def _check_bases(kb: object) -> list[KnowledgeBase]:
    bases = list(kb) if isinstance(kb, list | tuple) and kb else [kb]
    for base in bases:
        if not isinstance(base, KnowledgeBase):
            raise UsageError(
                f"A bot needs a KnowledgeBase or a list of them, not {base!r}. "
                "Use KnowledgeBase.open for an index, or load_bot for a folder of documents."
            )
    return cast(list[KnowledgeBase], bases)
