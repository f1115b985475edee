"""What a bot lends to each of its turns: search, references, the extractor and the LLM."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rag_dialog.dialogue.compose.prompts import Brief
from rag_dialog.dialogue.compose.writer import Writer
from rag_dialog.dialogue.inquiry import Inquiry
from rag_dialog.dialogue.questions import Occasion, Questions
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.references.reference import Reference
from rag_dialog.dialogue.reply import Outcome, Reason, Status
from rag_dialog.dialogue.responder import Responder
from rag_dialog.dialogue.response import Draft, Response
from rag_dialog.dialogue.scope import Scene
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import BROKEN_OFF
from rag_dialog.dialogue.understand.extract.extractor import Extractor
from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.paraphrases import MoveMatcher
from rag_dialog.dialogue.urgent.flow import UrgentFirst
from rag_dialog.dialogue.urgent.watches import Watches
from rag_dialog.errors import ModelError
from rag_dialog.models.chat import ChatModel
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import Scale

logger = logging.getLogger(__name__)

_CACHED_SCENES = 256


class Desk:
    def __init__(
        self,
        inquiry: Inquiry,
        responder: Responder,
        references: Sequence[Reference],
        encoder: Encoder,
        scale: Scale,
        model: ChatModel | None,
    ) -> None:
        self.settings, self._bases = responder.settings, inquiry.bases
        self.extractor = Extractor(Meanings(encoder, scale), model)
        self.writer = Writer(model) if model else None
        self._encoder, self._moves = encoder, MoveMatcher(encoder, scale)
        self._questions = Questions(inquiry, responder, self._moves)
        self._gate = responder.gate

        @lru_cache(_CACHED_SCENES)
        def with_own(more: tuple[Reference, ...]) -> References:
            return References([*references, *more], encoder, scale)

        self.references = with_own
        with_own(())
        self.no_references = References([], encoder, scale)
        self._urgent = None
        if urgent := self.settings.urgent:
            watches = Watches(urgent, encoder, scale)
            with self._bases.reading():
                self._urgent = UrgentFirst(watches, inquiry, responder)

    def warm_up(self) -> None:
        """What loads on first use can take a minute, which no user of a server should wait for."""
        self._moves.match("hello")
        with self._bases.reading() as view:
            if view.sample("en", 1):
                _ = self._encoder.english

    def raise_alarm(self, state: State, message: str) -> Response | None:
        if self._urgent is None:
            return None
        with self._bases.reading(state.where):
            return self._urgent.step(state, message)

    def look_up(self, state: State, message: str, scene: Scene, occasion: Occasion) -> Response:
        with self._bases.reading(state.where, scene.hidden_bases):
            return self._questions.step(state, message, occasion)

    def write(
        self,
        response: Response,
        before: State,
        brief: Brief,
        refusal: str,
        improvise: bool,
        task: str,
    ) -> Response:
        """Has the LLM word an answer, which it may decline to. If it fails, `response` stands."""
        writer, draft = self.writer, response.draft
        if writer is None:
            return response
        try:
            if draft:
                if chunks := writer.answer(brief, draft, task):
                    return self._written(response, draft, chunks, brief, task)
                if not self._gate()[0]:  # a threshold of 0 never refuses
                    return response
                outcome = Outcome(Status.NOT_FOUND, response.outcome.score, Reason.DECLINED)
                kept = {
                    "explanation": response.state.explanation,
                    "subject": response.state.subject,
                }
                state = before.refused().but(history=response.state.history, unsearched=(), **kept)
                response = Response(state, refusal, outcome)
            failed = response.outcome.reason == Reason.REFERENCE_FAILED
            if improvise and response.outcome.status == Status.NOT_FOUND and not failed:
                own = writer.improvise(brief, task)
                outcome = Outcome(Status.ANSWERED, response.outcome.score, own_knowledge=True)
                return replace(response, outcome=outcome, written=lambda so_far: own)
        except ModelError as error:
            logger.warning("%s The reply is given without it.", error)
        return response

    def _written(
        self, response: Response, draft: Draft, chunks: Iterator[str], brief: Brief, task: str
    ) -> Response:
        def words(so_far: str) -> Iterator[str]:
            try:
                yield from chunks
            except ModelError as error:
                if task:  # which no source's words can carry out
                    raise
                logger.warning("%s The source's words follow.", error)
                yield f"\n\n{BROKEN_OFF[brief.language]}\n\n{response.text}"

        outcome = replace(response.outcome, sources=draft.sources[: self.settings.top_k])
        return replace(response, outcome=outcome, written=words)
