"""The open conversation loop: by itself a bot's whole flow, and in a tree one of its nodes."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import iscoroutinefunction

from rag_dialog.dialogue.items.context import DYNAMIC_PROMPT, EXIT_REASON, Context
from rag_dialog.dialogue.items.declarations import InfoItem, Intent
from rag_dialog.dialogue.items.slot_filling import Understood
from rag_dialog.dialogue.references.reference import takes_one_argument
from rag_dialog.dialogue.scope import Scene, Script
from rag_dialog.dialogue.texts import Localized, check_text
from rag_dialog.dialogue.turn import Turn
from rag_dialog.errors import UsageError


class MultiTurnNode:
    """With no arguments it answers questions for as long as they come. See docs/items.md."""

    def __init__(
        self,
        *,
        items: Sequence[InfoItem] = (),
        function: Callable[[Context], object] | None = None,
        prompt: str = "",
        exit_intents: Sequence[str] = (),
        scripts: Sequence[Script] = (),
        not_found: Localized | None = None,
        name: str = "The multi-turn node",
    ) -> None:
        for key, given, kind in (
            ("items", items, InfoItem),
            ("exit_intents", exit_intents, str),
            ("scripts", scripts, Script),
        ):
            if not isinstance(given, list | tuple) or not all(isinstance(e, kind) for e in given):
                raise UsageError(f"`{key}` is a list of {kind.__name__}, not {given!r:.80}.")
        if len({item.name for item in items}) < len(items):
            raise UsageError("Two of the node's items have one name.")
        if function is not None and (
            iscoroutinefunction(function) or not takes_one_argument(function)
        ):
            raise UsageError("`function` must be a plain function of one argument, ctx.")
        if not isinstance(prompt, str):
            raise UsageError(f"`prompt` is a text, not {prompt!r:.80}.")
        if not_found is not None:
            check_text(not_found, "`not_found`")
        self.items, self.intents = tuple(items), tuple(map(Intent, exit_intents))
        self._function, self._prompt, self._not_found = function, prompt, not_found
        self._scene, self._name = Scene(scripts=tuple(scripts)), name

    def start(self, turn: Turn) -> None:
        turn.set_scene(self._scene)
        turn.visit(self._name)
        self.enter(turn)

    def step(self, turn: Turn) -> None:
        turn.set_scene(self._scene)
        turn.visit(self._name)
        understood = turn.understand(self.items, self.intents)
        if understood.wants_person:
            turn.hand_over()
        elif understood.wants_to_stop and self.items:
            turn.end()
        else:
            turn.store(understood, self.items)
            if self.respond(turn, understood):
                turn.end()

    def enter(self, turn: Turn) -> None:
        """The function does not run yet, as it would overwrite an opening prompt."""
        del turn.ctx[EXIT_REASON]
        if self._prompt:
            turn.ctx[DYNAMIC_PROMPT] = self._prompt
        turn.instruct(turn.ctx[DYNAMIC_PROMPT].as_str())

    def respond(self, turn: Turn, understood: Understood) -> bool:
        """Runs the function and replies, once the items are stored. True if the loop is left."""
        ctx = turn.ctx
        leaving = next((each.text for each in self.intents if each in understood.intents), None)
        turn.call(partial(self._run_function, leaving=bool(leaving)))
        prompt = "" if turn.spoken else ctx[DYNAMIC_PROMPT].as_str().strip()
        busy = bool(self.items or prompt or turn.spoken or understood.values or understood.intents)
        turn.answer(understood, not_found=self._not_found, prompt=prompt, only_questions=busy)
        if leaving and not ctx[EXIT_REASON].as_str():
            ctx[EXIT_REASON] = leaving
        if left := bool(ctx[EXIT_REASON].as_str()):
            del ctx[DYNAMIC_PROMPT]
        return left

    def _run_function(self, ctx: Context, leaving: bool) -> None:
        """A user who is leaving is asked for nothing more."""
        before = len(ctx._said)
        if self._function:
            self._function(ctx)
        if leaving:
            ctx._said[before:] = [(text, asks) for text, asks in ctx._said[before:] if not asks]
