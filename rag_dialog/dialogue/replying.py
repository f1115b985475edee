"""Does what a flow asks of a turn, and puts the reply together."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pydantic import JsonValue

from rag_dialog.dialogue.context import Context
from rag_dialog.dialogue.desk import Desk, Found
from rag_dialog.dialogue.extraction.hearing import Heard, Hearing
from rag_dialog.dialogue.extraction.items import InfoItem, Intent
from rag_dialog.dialogue.extraction.listener import PERSON, STOP, Listened
from rag_dialog.dialogue.extraction.profiles import profile
from rag_dialog.dialogue.extraction.profiles import words as terms_of
from rag_dialog.dialogue.questions import Occasion
from rag_dialog.dialogue.reply import EndReason, Status
from rag_dialog.dialogue.scene import Scene
from rag_dialog.dialogue.speech import Speech, literal
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.templates import fill, fill_prompt, prompt_of
from rag_dialog.dialogue.texts import (
    COURTESIES,
    NO_TRANSFER,
    NOTED,
    REPHRASE,
    TRANSFERRING,
    UNDERSTOOD,
    Localized,
    localize,
)
from rag_dialog.dialogue.understanding.choices import understand_choice
from rag_dialog.dialogue.understanding.courtesy import recognise_courtesy
from rag_dialog.dialogue.understood import Understood
from rag_dialog.dialogue.writing.prompts import ACKNOWLEDGE, Brief
from rag_dialog.dialogue.writing.writer import Writer
from rag_dialog.errors import ModelError, UsageError
from rag_dialog.knowledge.sections import Source

logger = logging.getLogger(__name__)

_UNSEARCHED = 3
_SURE_UNASKED = 0.6


class Replier:
    def __init__(self, desk: Desk, state: State, ctx: Context) -> None:
        self.state, self.speech, self.node = state, Speech(), "The flow"
        self._desk, self._ctx = desk, ctx
        self._scene = Scene(background=desk.settings.background)
        self._stored: dict[str, InfoItem] = {}
        self._said = 0
        self._answered = self._searched = self._stopping = False

    def set_scene(self, scene: Scene) -> None:
        own = self._desk.settings.background
        self._scene = replace(scene, background=f"{own}\n{scene.background}") if own else scene

    def understand(
        self,
        items: Sequence[InfoItem],
        intents: Sequence[Intent],
        waiting: InfoItem | None,
        later: Sequence[InfoItem],
    ) -> Understood:
        ctx, state, scripts = self._ctx, self.state, self._scene.scripts
        hearing = Hearing(
            ctx.message,
            ctx.now.date(),
            items,
            dict(ctx._items),
            [*(Intent(script.intent) for script in scripts), *intents],
            waiting or next((item for item in items if item.name == state.asked.item), None),
            state.asked.text,
            state.turns[-1].message if state.turns else "",
            bool(state.turns) and state.turns[-1].status != Status.SCRIPTED,
            state.asked.payload,
        )
        labels = [option.label for option in state.question.options] if state.question else []
        if labels and isinstance(understand_choice(ctx.message, labels), int):
            listened = Listened(Heard(question=ctx.message))
        else:
            references = self._desk.references(self._scene.references).names
            listened = self._desk.listener.listen(hearing, self._brief(), later, references)
        heard = listened.heard
        if waiting and waiting.json and heard.remark and not heard.declined:
            self._writer(f"a list of records for {{{waiting.name}}}")
        own = [each for each in heard.intents if each not in (PERSON, STOP)]
        self._stopping = STOP in heard.intents
        return Understood(
            values={name: value.text for name, value in heard.values.items()},
            evidence={name: value.evidence for name, value in heard.values.items()},
            intents=[each for each in intents if each in own],
            declined=heard.declined,
            wants_person=PERSON in heard.intents and not own,
            wants_to_stop=STOP in heard.intents and not own,
            _scripts=[script for script in scripts if Intent(script.intent) in own],
            _listened=listened,
            _heard_for=frozenset(item.name for item in items),
        )

    def store(self, understood: Understood, items: Sequence[InfoItem]) -> None:
        values = understood.values
        if new := [item for item in items if item.name not in understood._heard_for]:
            found = understood._listened.later(new, list(self._stored.values()))
            values = {name: value.text for name, value in found.items()} | values
        for item in items:
            if item.name in understood._listened.heard.retracted:
                del self._ctx[item.name]
            elif item.name in values and item.name not in self._stored:
                self._stored[item.name] = item
                if item.repeat and self._ctx[item.name] != values[item.name]:
                    echo = {"item": profile(item).label, "value": _as_words(values[item.name])}
                    self._add(NOTED[self._ctx.language].format(**echo))
                self._ctx[item.name] = values[item.name]

    def answer(
        self, understood: Understood, not_found: Localized | None, task: str, only_questions: bool
    ) -> Status:
        if task:
            self._writer("a dynamic prompt")
        listened, first, self._answered = understood._listened, not self._answered, True
        heard = listened.heard
        language = self._ctx.language
        responses = [localize(each.response, language) for each in understood._scripts if first]
        sources: Sequence[Source] = ()
        if first and responses:
            if task or any(map(prompt_of, responses)):
                sources = self._background(listened)
            for place, response in enumerate(responses):
                self.say(response, sources, place)
        elif first and (heard.question or listened.judged or not only_questions):
            question = (only_questions and heard.question) or self._ctx.message
            optional = only_questions and bool(understood.intents)
            self._respond(question, listened, not_found, task, only_questions, optional)
        elif first and task:
            sources = self._background(listened)
        elif first and heard.remark:
            self._respond(heard.remark, listened, not_found, task, aside=True, optional=True)
        if task and not self.speech.steered and not self.state.ended:
            self.instruct(task, sources)
        return self.speech.outcome.status

    def say(
        self, template: Localized, sources: Sequence[Source] = (), place: int | None = None
    ) -> None:
        text = localize(template, self._ctx.language)
        if (prompt := prompt_of(text)) is None:
            self._add(fill(text, self._ctx), place)
        else:
            self.instruct(fill_prompt(prompt, self._ctx), sources, place)

    def instruct(self, task: str, sources: Sequence[Source] = (), place: int | None = None) -> None:
        if not task.strip():
            return
        writer, brief, node = self._writer("a prompt"), self._brief(), self.node

        def words(so_far: str) -> Iterator[str]:
            try:
                yield from writer.speak(brief, task, so_far, sources)
            except ModelError as error:
                raise ModelError(f"{node} failed: {error}", error.status) from None

        self.speech.parts.insert(len(self.speech.parts) if place is None else place, words)

    def judge(self, statement: str) -> bool:
        try:
            return self._writer("a condition in prose").judge(self._brief(), statement)
        except ModelError as error:
            raise ModelError(f"{self.node} failed: {error}", error.status) from None

    def take_said(self) -> None:
        for text, asks in self._ctx._said[self._said :]:
            self._add(text)
            self.speech.asks = asks or self.speech.asks
        self._said = len(self._ctx._said)

    def hand_over(self) -> None:
        settings, transfer = self._desk.settings, self._scene.transfer
        text = {None: settings.handover, True: TRANSFERRING, False: NO_TRANSFER}[transfer]
        self._add(settings.say(text, self._ctx.language))
        self._answered = self._searched = True
        self.state = self.state.but(question=None)
        if transfer:
            self.end(EndReason.HANDED_OVER)
        elif transfer is None:  # nobody takes over, so the user may go on
            self.speech.end_reason = EndReason.HANDED_OVER

    def end(self, reason: EndReason) -> None:
        self.speech.end_reason, self.state = reason, self.state.but(ended=reason)

    def close(self) -> Speech:
        self.take_said()
        if self._ctx.message and not self._searched:
            unsearched = (*self.state.unsearched, self._ctx.message)[-_UNSEARCHED:]
            self.state = self.state.but(unsearched=unsearched, question=None)
        if self._stopping and self.state.ended and not self.speech.parts:
            self._add(COURTESIES["goodbye"][self._ctx.language])
        if self._ctx.message and not self.speech:
            self.speech.parts.append(self._acknowledge)
        return self.speech

    def _respond(
        self,
        question: str,
        listened: Listened,
        not_found: Localized | None,
        task: str,
        aside: bool,
        optional: bool,
    ) -> None:
        """An `optional` answer is given only if it is sure, and is never refused."""
        settings = self._desk.settings
        text = settings.refusal if not_found is None else not_found
        refusal = settings.say(text, self._ctx.language)
        found = self._look_up(question, listened, text, aside)
        if found.wants_person:
            return self.hand_over()
        if found.outcome.status == Status.NOT_FOUND:
            found = replace(found, text=refusal)
        if optional and not _is_sure(found, question):
            return None
        improvise = not_found is None and settings.not_found is None and not optional
        found = self._desk.write(found, self.state, self._brief(), refusal, improvise, task)
        if not optional or found.outcome.status == Status.ANSWERED:
            self.state, self._searched = found.state, True
            self.speech.outcome, self.speech.answer = found.outcome, found.words
            self.speech.steered = bool(task and found.written)
        return None

    def _background(self, listened: Listened) -> Sequence[Source]:
        """What a prompt may draw on, though nothing was asked."""
        self._writer("a prompt")
        found = self._look_up(self._ctx.message, listened, "", aside=True)
        return found.draft.sources if found.draft else ()

    def _look_up(self, message: str, listened: Listened, refusal: Localized, aside: bool) -> Found:
        desk = self._desk
        rewrite = None
        if desk.writer and desk.settings.rewrite:
            rewrite = partial(desk.writer.rewrite, replace(self._brief(), message=message))
        references = desk.references(self._scene.references)
        occasion = Occasion(self._ctx, references, refusal, listened.judged, rewrite, aside)
        return desk.look_up(self.state, message, self._scene, occasion)

    def _acknowledge(self, so_far: str) -> Iterator[str]:
        """A message is never met with silence."""
        courtesy = recognise_courtesy(self._ctx.message)
        text = UNDERSTOOD if self._stored else COURTESIES[courtesy] if courtesy else REPHRASE
        words = text[self._ctx.language]
        if writer := self._desk.writer:
            try:
                words = "".join(writer.speak(self._brief(), ACKNOWLEDGE, so_far))
            except ModelError as error:
                logger.warning("%s The reply is given without it.", error)
        yield words

    def _add(self, text: str, place: int | None = None) -> None:
        if text.strip():
            parts = self.speech.parts
            parts.insert(len(parts) if place is None else place, literal(text))

    def _writer(self, what: str) -> Writer:
        if self._desk.writer is None:
            raise UsageError(
                f"{self.node} has {what}, which needs an LLM. Set one with --llm provider:name "
                "(and --llm-url for a server of your own), or with llm= in Python."
            )
        return self._desk.writer

    def _brief(self) -> Brief:
        state, ctx = self.state, self._ctx
        opening = state.opening.text if state.opening else ""
        return Brief(self._scene, opening, state.turns, ctx.message, ctx.language, ctx.now)


def _is_sure(found: Found, remark: str) -> bool:
    """The history alone would make "next week" one more question on the last topic."""
    if not found.draft or found.outcome.score < _SURE_UNASKED:
        return False
    best = found.draft.sources[0]
    return not set(terms_of(remark)).isdisjoint(terms_of(" ".join([*best.headings, best.text])))


def _as_words(value: JsonValue) -> str:
    if isinstance(value, list):
        return "; ".join(map(_as_words, value))
    if isinstance(value, dict):
        return ", ".join(_as_words(field) for field in value.values() if field != "")
    return str(value)
