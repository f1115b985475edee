"""Says a tree's texts. With no LLM, a prompt that only words something is said plainly."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from rag_dialog import DYNAMIC_PROMPT, Context, InfoItem
from rag_dialog.flows import PlainPrompt, Turn, fill, prompt_of, spoken_options

LONE_ITEM = re.compile(r"\s*\{[^{}]+\}\s*")
_IDENTIFIER = re.compile(r"[a-zA-Z]\w*|\w+\d")


class Speech:
    def __init__(self, has_llm: bool, role: str, items: Sequence[InfoItem]) -> None:
        self._has_llm, self._role, self._items = has_llm, role, items
        self._options = {
            option: wording
            for item in items
            for option, wording in spoken_options(item).items()
            if isinstance(item.options, Mapping) and _IDENTIFIER.fullmatch(option)
        }
        """The intents that are named as in code, each as it is said."""

    def say(self, turn: Turn, text: str, asks: InfoItem | None = None) -> None:
        prompt = None if self._has_llm else prompt_of(text)
        if prompt and LONE_ITEM.fullmatch(prompt):  # code has written the prompt
            prompt = fill(prompt, turn.ctx)
        line = prompt and self._line(prompt, turn.ctx, asks)
        if prompt_of(text) is None:
            line = fill(text, turn.ctx, lambda value: self._options.get(value, value))
        if line and line != fill(text, turn.ctx):
            turn.call(lambda ctx: ctx.say(line))
        else:
            turn.say(text)

    def script(self, response: str) -> str:
        prompt = None if self._has_llm else prompt_of(response)
        return (prompt and PlainPrompt(prompt, self._role).template()) or response

    def follow(self, ctx: Context) -> bool:
        """Says the dynamic prompt plainly, if it must and can."""
        prompt = "" if self._has_llm else ctx[DYNAMIC_PROMPT].as_str()
        # It may hold the user's words, in which braces must not name an item.
        if line := prompt and self._line(re.sub("[{}]", "", prompt), ctx, None):
            ctx.say(line)
        return bool(line)

    def following(
        self, function: Callable[[Context], object] | None
    ) -> Callable[[Context], object] | None:
        """A multi-turn node's function, and then its prompt unless it has spoken itself."""

        def run(ctx: Context) -> None:
            said = len(ctx._said)
            if function:
                function(ctx)
            if len(ctx._said) == said:
                self.follow(ctx)

        return function if self._has_llm else run

    def _line(self, prompt: str, ctx: Context, asks: InfoItem | None) -> str | None:
        known = [item for item in self._items if ctx[item.name] and item is not asks]
        template = PlainPrompt(prompt, self._role, asks, known).template()
        return template and fill(template, ctx, self._value)

    def _value(self, value: str) -> str:
        """Without the names of an intent or of a record's fields."""
        if value.startswith(("[", "{")):
            with suppress(ValueError):
                return _flattened(json.loads(value))
        return self._options.get(value, value)


def _flattened(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(filter(None, map(_flattened, value.values())))
    return ", ".join(map(_flattened, value)) if isinstance(value, list) else str(value)
