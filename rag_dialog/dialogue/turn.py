"""One turn, as a flow sees it. See docs/plugins.md."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import JsonValue

from rag_dialog.dialogue.desk import Desk
from rag_dialog.dialogue.items.context import RUN_COUNT, Context
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.items.slot_filling import Notes
from rag_dialog.dialogue.items.templates import fill_prompt
from rag_dialog.dialogue.reply import EndReason, Status
from rag_dialog.dialogue.replying import Replier
from rag_dialog.dialogue.scope import Scene
from rag_dialog.dialogue.speech import Speech
from rag_dialog.dialogue.state import PluginState, State, Visit
from rag_dialog.dialogue.texts import Localized
from rag_dialog.dialogue.understood import Understood
from rag_dialog.dialogue.voice import Voice
from rag_dialog.errors import FlowError
from rag_dialog.text.language import detect_language

T = TypeVar("T")

_PACKAGE = Path(__file__).parents[1]


class Flow(Protocol):
    """The logic of a bot. It keeps nothing of a conversation itself, so one serves them all."""

    def start(self, turn: "Turn") -> None: ...

    def step(self, turn: "Turn") -> None: ...


class Turn:
    """It works on a copy, which becomes the conversation's state only if the turn succeeds."""

    def __init__(
        self, desk: Desk, state: State, message: str, now: datetime, key: str | None = None
    ) -> None:
        self.ctx = Context(state.items, message, state.language, now, key)
        self._voice = Voice(desk, state, self.ctx)
        self._notes = Notes(self._voice)
        self._replier = Replier(self._voice, self._notes)
        self._plugins = dict(state.plugins)
        self._visits: list[tuple[str, int]] = []
        self._changes_seen = 0

    def set_scene(self, scene: Scene) -> None:
        """Before the user has spoken, its words also give the language."""
        self._voice.set_scene(scene)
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
        self._voice.node = node

    def call(self, function: Callable[[Context], T]) -> T:
        """Runs an author's function. If it raises, the turn fails with the node's name."""
        try:
            result = function(self.ctx)
        except (Exception, SystemExit) as error:
            raise FlowError(f"{self._voice.node} failed: {_describe(error)}") from error
        self._voice.take_said()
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
        return self._notes.understand(items, intents, waiting, later)

    def store(self, understood: Understood, items: Sequence[InfoItem]) -> None:
        """Gives these items the values that the message has for them, each once in a turn."""
        self._notes.store(understood, items)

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
        return self._replier.answer(understood, not_found, prompt, only_questions)

    def say(self, template: Localized) -> None:
        """Fills in items. A text that is wrapped in `<` and `>` instructs the LLM."""
        self._voice.say(template)

    def instruct(self, prompt: str) -> None:
        """Has the LLM write the next words. The prompt is taken as it is."""
        self._voice.instruct(prompt)

    def judge(self, description: str) -> bool:
        """Whether the LLM finds this true of the conversation."""
        return self._voice.judge(fill_prompt(description, self.ctx))

    def send(self, payload: str) -> None:
        self._voice.speech.payloads.append(payload)

    def note_action(self) -> None:
        """Says that the flow is doing something outside the conversation, such as a payment."""
        state = self._voice.state
        acted = state.acted or any(not item.options for item in self._notes.stored.values())
        self._voice.state = state.but(acted=acted, spent=tuple(state.confirmations))

    @property
    def withdrawn(self) -> set[str]:
        """The items whose confirmation this message has unset, by changing what it was for."""
        return self._notes.withdrawn

    def hand_over(self) -> None:
        """Meets a request for a person, as far as the scene allows."""
        self._replier.hand_over()

    def end(self, reason: EndReason = EndReason.FINISHED) -> None:
        self._voice.end(reason)

    @property
    def ended(self) -> bool:
        return self._voice.state.ended is not None

    @property
    def spoken(self) -> bool:
        """Whether a function has called `ctx.say` in this turn."""
        return bool(self.ctx._said)

    def _close(self) -> tuple[Speech, State]:
        speech = self._replier.close()
        self.ctx._items.pop(RUN_COUNT, None)
        changes = {
            "items": self.ctx._items,
            "plugins": self._plugins,
            "trace": tuple(self._trace()),
        }
        return speech, self._voice.state.but(language=self.ctx.language, **changes)

    def _trace(self) -> Iterator[Visit]:
        ends = [start for _, start in self._visits[1:]] + [len(self.ctx._changes)]
        for (node, start), end in zip(self._visits, ends, strict=False):
            yield Visit(node=node, changes=self.ctx._changes[start:end])


def _describe(error: BaseException) -> str:
    """With the last line of the author's own file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if not Path(each.filename).is_relative_to(_PACKAGE)]
    own = [each for each in theirs if each.filename == theirs[0].filename]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
