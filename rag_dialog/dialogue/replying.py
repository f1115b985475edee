"""Replies to what a message asks: from a script, the references, the documents or the LLM."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rag_dialog.dialogue.compose.prompts import ACKNOWLEDGE
from rag_dialog.dialogue.items.slot_filling import Notes
from rag_dialog.dialogue.items.templates import prompt_of
from rag_dialog.dialogue.questions import Occasion
from rag_dialog.dialogue.reply import EndReason, Status
from rag_dialog.dialogue.response import Response
from rag_dialog.dialogue.speech import Speech
from rag_dialog.dialogue.texts import (
    COURTESIES,
    NO_TRANSFER,
    REPHRASE,
    TRANSFERRING,
    UNDERSTOOD,
    Localized,
    localize,
)
from rag_dialog.dialogue.understand.courtesy import recognise_courtesy
from rag_dialog.dialogue.understand.extract.extractor import Extraction
from rag_dialog.dialogue.understood import Understood
from rag_dialog.dialogue.voice import Voice
from rag_dialog.errors import ModelError
from rag_dialog.knowledge.sections import Source
from rag_dialog.text.terms import words

logger = logging.getLogger(__name__)

_UNSEARCHED = 3
_SURE_UNASKED = 0.6


class Replier:
    def __init__(self, voice: Voice, notes: Notes) -> None:
        self._voice, self._notes = voice, notes
        self._answered = self._searched = False

    def answer(
        self, understood: Understood, not_found: Localized | None, task: str, only_questions: bool
    ) -> Status:
        voice = self._voice
        if task:
            voice.writer("a dynamic prompt")
        extraction, first, self._answered = understood._extraction, not self._answered, True
        extracted = extraction.extracted
        language = voice.ctx.language
        responses = [localize(each.response, language) for each in understood._scripts if first]
        sources: Sequence[Source] = ()
        if first and responses:
            if task or any(map(prompt_of, responses)):
                sources = self._background(extraction)
            for place, response in enumerate(responses):
                voice.say(response, sources, place)
        elif first and (extracted.question or extraction.judged or not only_questions):
            question = (only_questions and extracted.question) or voice.ctx.message
            optional = only_questions and bool(understood.intents)
            self._respond(question, extraction, not_found, task, only_questions, optional)
        elif first and task:
            sources = self._background(extraction)
        elif first and extracted.remark:
            self._respond(extracted.remark, extraction, not_found, task, aside=True, optional=True)
        if task and not voice.speech.steered and not voice.state.ended:
            voice.instruct(task, sources)
        return voice.speech.outcome.status

    def hand_over(self) -> None:
        voice = self._voice
        settings, transfer = voice.desk.settings, voice.scene.transfer
        text = {None: settings.handover, True: TRANSFERRING, False: NO_TRANSFER}[transfer]
        voice.add(settings.say(text, voice.ctx.language))
        self._answered = self._searched = True
        voice.state = voice.state.but(question=None)
        if transfer:
            voice.end(EndReason.HANDED_OVER)
        elif transfer is None:  # nobody takes over, so the user may go on
            voice.speech.end_reason = EndReason.HANDED_OVER

    def close(self) -> Speech:
        voice = self._voice
        voice.take_said()
        if voice.ctx.message and not self._searched:
            unsearched = (*voice.state.unsearched, voice.ctx.message)[-_UNSEARCHED:]
            voice.state = voice.state.but(unsearched=unsearched, question=None)
        if self._notes.stopping and voice.state.ended and not voice.speech.parts:
            voice.add(COURTESIES["goodbye"][voice.ctx.language])
        if voice.ctx.message and not voice.speech:
            voice.speech.parts.append(self._acknowledge)
        return voice.speech

    def _respond(
        self,
        question: str,
        extraction: Extraction,
        not_found: Localized | None,
        task: str,
        aside: bool,
        optional: bool,
    ) -> None:
        """An `optional` answer is given only if it is sure, and is never refused."""
        voice = self._voice
        settings = voice.desk.settings
        text = settings.refusal if not_found is None else not_found
        refusal = settings.say(text, voice.ctx.language)
        response = self._look_up(question, extraction, text, aside)
        if response.wants_person:
            return self.hand_over()
        if response.outcome.status == Status.NOT_FOUND:
            response = replace(response, text=refusal)
        if optional and not _is_sure(response, question):
            return None
        improvise = not_found is None and settings.not_found is None and not optional
        response = voice.desk.write(response, voice.state, voice.brief(), refusal, improvise, task)
        if not optional or response.outcome.status == Status.ANSWERED:
            voice.state, self._searched = response.state, True
            voice.speech.outcome, voice.speech.answer = response.outcome, response.words
            voice.speech.steered = bool(task and response.written)
        return None

    def _background(self, extraction: Extraction) -> Sequence[Source]:
        """What a prompt may draw on, though nothing was asked."""
        self._voice.writer("a prompt")
        response = self._look_up(self._voice.ctx.message, extraction, "", aside=True)
        return response.draft.sources if response.draft else ()

    def _look_up(
        self, message: str, extraction: Extraction, refusal: Localized, aside: bool
    ) -> Response:
        voice = self._voice
        desk = voice.desk
        rewrite = None
        if desk.writer and desk.settings.rewrite:
            rewrite = partial(desk.writer.rewrite, replace(voice.brief(), message=message))
        references = desk.references(voice.scene.references)
        occasion = Occasion(voice.ctx, references, refusal, extraction.judged, rewrite, aside)
        return desk.look_up(voice.state, message, voice.scene, occasion)

    def _acknowledge(self, so_far: str) -> Iterator[str]:
        """A message is never met with silence."""
        voice = self._voice
        courtesy = recognise_courtesy(voice.ctx.message)
        text = UNDERSTOOD if self._notes.stored else COURTESIES[courtesy] if courtesy else REPHRASE
        said = text[voice.ctx.language]
        if writer := voice.desk.writer:
            try:
                said = "".join(writer.speak(voice.brief(), ACKNOWLEDGE, so_far))
            except ModelError as error:
                logger.warning("%s The reply is given without it.", error)
        yield said


def _is_sure(response: Response, remark: str) -> bool:
    """The history alone would make "next week" one more question on the last topic."""
    if not response.draft or response.outcome.score < _SURE_UNASKED:
        return False
    best = response.draft.sources[0]
    return not set(words(remark)).isdisjoint(words(" ".join([*best.headings, best.text])))
