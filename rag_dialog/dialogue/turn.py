"""One turn, as a flow sees it. See docs/plugins.md."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import JsonValue

from rag_dialog.dialogue.compose.generate import Generator, generate
from rag_dialog.dialogue.compose.paragraphs import Paragraphs
from rag_dialog.dialogue.compose.prompts import ACKNOWLEDGE, Brief
from rag_dialog.dialogue.compose.quote import Composed
from rag_dialog.dialogue.items.context import RUN_COUNT, Context
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.items.slot_filling import SlotFiller, Understood
from rag_dialog.dialogue.items.templates import fill, fill_prompt, prompt_of
from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.reply import EndReason, Reason, Status
from rag_dialog.dialogue.scope import Scene, TurnOptions
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.state import Background, FlowState, PluginState, State, Visit
from rag_dialog.dialogue.texts import Localized, localize, saying
from rag_dialog.dialogue.understand.acts import COURTESIES
from rag_dialog.dialogue.understand.message import Message
from rag_dialog.errors import FlowError, ModelError, UsageError
from rag_dialog.knowledge.sections import Source
from rag_dialog.text.language import detect_language

logger = logging.getLogger(__name__)

T = TypeVar("T")

_PACKAGE = Path(__file__).parents[1]
_UNSEARCHED = 3


class Flow(Protocol):
    """The logic of a bot. It keeps nothing of a conversation itself, so one serves them all."""

    def start(self, turn: "Turn") -> None: ...

    def step(self, turn: "Turn") -> None: ...


class Turn:
    """It gathers what the flow does, which reaches the state only if the turn succeeds."""

    def __init__(
        self,
        services: Services,
        state: State,
        message: Message,
        now: datetime,
        key: str | None,
        respond: Callable[[Message, TurnOptions], Composed],
    ) -> None:
        self.ctx = Context(state.items, message.text, message.known.language, now, key)
        self._services, self._respond = services, respond
        self._state, self._message = state, message
        self._paragraphs, self._node = Paragraphs(), "The flow"
        self._scene = Scene(background=services.settings.background)
        self._slots = SlotFiller(state, self.ctx, self._paragraphs.add)
        self._plugins, self._ended = dict(state.plugins), state.ended
        self._decision: Decision | None = None
        self._rule, self._answered = "flow", False
        self._visits: list[tuple[str, int]] = []
        self._changes_seen = self._said = 0

    def set_scene(self, scene: Scene) -> None:
        """Before the user has spoken, its words also give the language."""
        own = self._services.settings.background
        self._scene = replace(scene, background=f"{own}\n{scene.background}") if own else scene
        if not self.ctx.message:
            self.ctx.language = detect_language(scene.title + scene.system_role, self.ctx.language)

    def load(self, plugin: str) -> tuple[int, JsonValue] | None:
        """The format version and the data that `save` was last given."""
        kept = self._plugins.get(plugin)
        return (kept.format_version, kept.data) if kept else None

    def save(self, plugin: str, format_version: int, data: JsonValue) -> None:
        self._plugins[plugin] = PluginState(format_version=format_version, data=data)

    def visit(self, node: str, runs: int = 1) -> None:
        """Names what runs next, for the trace and for errors, and how often it now has."""
        self.ctx._items[RUN_COUNT] = runs  # no change, so that no trigger or trace sees it
        self._visits.append((node, len(self.ctx._changes)))
        self._node = node

    def call(self, function: Callable[[Context], T]) -> T:
        """Runs an author's function. If it raises, the turn fails with the node's name."""
        try:
            result = function(self.ctx)
        except (Exception, SystemExit) as error:
            raise FlowError(f"{self._node} failed: {_describe(error)}") from error
        self._take_said()
        return result

    def changes(self) -> set[str]:
        """The names of the items that have changed since this was last called."""
        new, self._changes_seen = self.ctx._changes[self._changes_seen :], len(self.ctx._changes)
        return {change.item for change in new}

    def understand(
        self,
        items: Sequence[InfoItem] = (),
        intents: Sequence[Intent] = (),
        *,
        waiting: InfoItem | None = None,
        later: Sequence[InfoItem] = (),
    ) -> Understood:
        """Reads the message, in one call if there is an LLM, and stores nothing.

        `later` are the items that may come into scope within this turn.
        """
        references = self._services.references(self._scene.references).names
        extract = partial(
            self._services.extractor.extract, brief=self._brief(), references=references
        )
        understood = self._slots.understand(
            self._message, extract, items, intents, self._scene.scripts, waiting, later
        )
        extracted = understood._extraction.extracted
        if waiting and waiting.json and extracted.remark and not extracted.declined:
            self._generator("a list of records to read")
        if understood.wants_person and self._services.taught.book().teaches(
            self._message.query.text
        ):
            return replace(understood, wants_person=False)
        return understood

    def store(self, understood: Understood, items: Sequence[InfoItem]) -> None:
        """Gives these items the values that the message has for them, each once in a turn."""
        self._slots.store(understood, items)

    def answer(
        self,
        understood: Understood,
        *,
        not_found: Localized | None = None,
        prompt: str = "",
        only_questions: bool = True,
    ) -> Status:
        """Replies from a script, the references or the documents, and follows `prompt`.

        Without `only_questions`, any message is looked up, and moves such as "what next?" count.
        """
        if prompt:
            self._generator("a dynamic prompt")
        first, self._answered = not self._answered, True
        extracted, judged = understood._extraction.extracted, understood._extraction.judged
        scripts = [localize(each.response, self.ctx.language) for each in understood._scripts]
        asks = not scripts and (extracted.question or judged or not only_questions)
        sources: Sequence[Source] = ()
        if first and asks:
            aside = (extracted.question or self.ctx.message) if only_questions else None
            self._answer(
                aside, judged, not_found, prompt, only_questions and bool(understood.intents)
            )
        elif first and (prompt or any(map(prompt_of, scripts))):
            self._generator("a prompt")
            draft = self._look_up(self.ctx.message, judged, None).draft
            sources = draft.sources if draft else ()
        elif first and extracted.remark and not scripts:
            self._answer(extracted.remark, judged, not_found, prompt, optional=True)
        for place, script in enumerate(scripts if first else ()):
            self._rule = "script"
            self._say(script, sources, place)
        if prompt and not self._paragraphs.steered and not self.ended:
            self._instruct(prompt, sources)
        return self._paragraphs.outcome.status

    def say(self, template: Localized) -> None:
        """Fills in items. A text that is wrapped in `<` and `>` instructs the LLM."""
        self._say(localize(template, self.ctx.language))

    def instruct(self, prompt: str) -> None:
        """Has the LLM write the next words. The prompt is taken as it is."""
        self._instruct(prompt)

    def judge(self, description: str) -> bool:
        """Whether the LLM finds this true of the conversation."""
        generator = self._generator("a condition in prose")
        try:
            return generator.judge(self._brief(), fill_prompt(description, self.ctx))
        except ModelError as error:
            raise ModelError(f"{self._node} failed: {error}", error.status) from None

    def send(self, payload: str) -> None:
        self._paragraphs.payloads.append(payload)

    def note_action(self) -> None:
        """Says that the flow is doing something outside the conversation, such as a payment."""
        self._slots.note_action()

    @property
    def withdrawn(self) -> set[str]:
        """The items whose confirmation this message has unset, by changing what it was for."""
        return self._slots.withdrawn

    def hand_over(self) -> None:
        """Meets a request for a person, as far as the scene allows."""
        settings, transfer = self._services.settings, self._scene.transfer
        texts = {True: saying("say.transferring"), False: saying("say.no_transfer")}
        text = settings.handover if transfer is None else texts[transfer]
        self._paragraphs.add(settings.say(text, self.ctx.language))
        decision = self._decision or Decision("hand over", self._known().but(question=None))
        self._decision, self._answered = decision.but(rule="hand_over"), True
        if transfer:
            self.end(EndReason.HANDED_OVER)
        elif transfer is None:  # nobody takes over, so the user may go on
            self._paragraphs.end_reason = EndReason.HANDED_OVER

    def end(self, reason: EndReason = EndReason.FINISHED) -> None:
        self._paragraphs.end_reason = self._ended = reason

    @property
    def ended(self) -> bool:
        return self._ended is not None

    @property
    def spoken(self) -> bool:
        """Whether a function has called `ctx.say` in this turn."""
        return bool(self.ctx._said)

    def _answer(
        self,
        aside: str | None,
        judged: Sequence[str] | None,
        not_found: Localized | None,
        task: str,
        optional: bool,
    ) -> None:
        """An `optional` answer is given only if it is sure, and is never refused."""
        settings, generator = self._services.settings, self._services.generator
        composed = self._look_up(aside, judged, not_found, optional)
        if composed.decision.kind == "hand over":
            self._decision = composed.decision
            return self.hand_over()
        if generator:
            unset = not_found is None and settings.not_found is None
            improvise = (
                unset and not optional and composed.outcome.reason != Reason.REFERENCE_FAILED
            )
            composed = generate(
                generator, composed, self._brief(), settings, not_found, improvise, task
            )
        if not optional or composed.outcome.status == Status.ANSWERED:
            self._decision = composed.decision
            self._paragraphs.outcome, self._paragraphs.answer = composed.outcome, composed.words
            self._paragraphs.steered = bool(task and composed.written)
        return None

    def _look_up(
        self,
        aside: str | None,
        judged: Sequence[str] | None,
        not_found: Localized | None,
        optional: bool = False,
    ) -> Composed:
        services, message, scene = self._services, self._message, self._scene
        if aside is not None:
            message = services.reader.read_aside(aside, self._known())
        rewrite = None
        if services.generator and services.settings.rewrite:
            rewrite = partial(services.generator.rewrite, self._brief())
        judge = None
        if services.generator and services.settings.judge and not optional:
            judge = partial(services.generator.answers, self._brief())
        references = services.references(scene.references)
        options = TurnOptions(
            self.ctx, references, judged, not_found, rewrite, scene.hidden_bases, optional, judge
        )
        return self._respond(message, options)

    def _known(self) -> Background:
        """A flow that does not look the whole message up takes nothing back for it."""
        return self._state.background().but(language=self.ctx.language)

    def _say(self, text: str, sources: Sequence[Source] = (), place: int | None = None) -> None:
        if (prompt := prompt_of(text)) is None:
            self._paragraphs.add(fill(text, self.ctx), place)
        else:
            self._instruct(fill_prompt(prompt, self.ctx), sources, place)

    def _instruct(
        self, task: str, sources: Sequence[Source] = (), place: int | None = None
    ) -> None:
        if not task.strip():
            return
        generator, brief, node = self._generator("a prompt"), self._brief(), self._node

        def words(so_far: str) -> Iterator[str]:
            try:
                yield from generator.speak(brief, task, so_far, sources)
            except ModelError as error:
                raise ModelError(f"{node} failed: {error}", error.status) from None

        self._paragraphs.add(words, place)

    def _take_said(self) -> None:
        for text, asks in self.ctx._said[self._said :]:
            self._paragraphs.add(text)
            self._paragraphs.asks = asks or self._paragraphs.asks
        self._said = len(self.ctx._said)

    def _generator(self, what: str) -> Generator:
        if self._services.generator is None:
            raise UsageError(
                f"{self._node} has {what}, which needs an LLM. Set one with --llm provider:name "
                "(and --llm-url for a server of your own), or with llm= in Python."
            )
        return self._services.generator

    def _brief(self) -> Brief:
        ctx, opening = self.ctx, self._message.known.opening
        return Brief(self._scene, opening, self._state.turns, ctx.message, ctx.language, ctx.now)

    def _acknowledge(self, so_far: str) -> Iterator[str]:
        """A message is never met with silence."""
        act, text = self._message.act, saying("say.rephrase")
        if self._slots.stored:
            text = saying("say.understood")
        elif act and act.kind in COURTESIES:
            text = saying("say.courtesy", act.kind)
        said = text[self.ctx.language]
        if generator := self._services.generator:
            try:
                said = "".join(generator.speak(self._brief(), ACKNOWLEDGE, so_far))
            except ModelError as error:
                logger.warning("%s The reply is given without it.", error)
        yield said

    def _close(self) -> tuple[Decision, Paragraphs, FlowState]:
        ctx, paragraphs, slots = self.ctx, self._paragraphs, self._slots
        self._take_said()
        if slots.stopping and self.ended and not paragraphs.parts:
            paragraphs.add(saying("say.courtesy", "goodbye")[ctx.language])
        if ctx.message and not paragraphs:
            paragraphs.add(self._acknowledge)
        known = self._known()
        if ctx.message:
            known = known.but(
                unsearched=(*known.unsearched, ctx.message)[-_UNSEARCHED:], question=None
            )
        decision = self._decision or Decision("leave to the flow", known, self._rule)
        if not decision.quotes:
            decision = decision.but(threshold=self._services.threshold())
        ctx._items.pop(RUN_COUNT, None)
        ends = [start for _, start in self._visits[1:]] + [len(ctx._changes)]
        visits = zip(self._visits, ends, strict=False)
        trace = tuple(
            Visit(node=node, changes=ctx._changes[start:end]) for (node, start), end in visits
        )
        kept = slots.confirmations, slots.spent, slots.acted
        return decision, paragraphs, FlowState(ctx._items, *kept, self._plugins, trace, self._ended)


def _describe(error: BaseException) -> str:
    """With the last line of the author's own file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if not Path(each.filename).is_relative_to(_PACKAGE)]
    own = [each for each in theirs if each.filename == theirs[0].filename]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
