"""`ctx`: what an author's function sees of one conversation."""

import json
import math
from collections.abc import Mapping
from copy import deepcopy
from datetime import datetime
from typing import Self

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from rag_dialog.dialogue.texts import Localized, check_text, localize
from rag_dialog.errors import UsageError
from rag_dialog.text.language import Language
from rag_dialog.text.lexicon import table

DYNAMIC_PROMPT = "{_multi_turn_interact_dynamic_prompt_}"
EXIT_REASON = "{_multi_turn_interact_exit_reason_}"
RUN_COUNT = "_curr_node_exec_count_"

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


class Change(BaseModel, frozen=True):
    """An item got another value, or lost it."""

    item: str
    value: JsonValue = None
    cleared: bool = False


class Item:
    """A handle on one item, which need not be set."""

    def __init__(self, ctx: "Context", name: str) -> None:
        self._ctx, self._name = ctx, name

    @property
    def _value(self) -> JsonValue:
        return self._ctx._items.get(self._name)

    def state(self) -> int:
        """1 if it has a value, 0 if that is None because the user declined, and -1 if unset."""
        return int(self._value is not None) if self._name in self._ctx._items else -1

    def as_str(self) -> str:
        value = self._value
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False)
        return "" if value is None else str(value)

    def as_num(self) -> int | float:
        """A whole number is an `int`."""
        text = self.as_str()
        try:
            number = int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
        except ValueError:
            number = math.nan
        if isinstance(number, float) and not math.isfinite(number):
            raise UsageError(
                f"The item {{{self._name}}} is not a number: {text!r}. "
                "The constraint 'a number' has it read as one."
            )
        return int(number) if number == int(number) else number

    def as_json(self) -> list[JsonValue] | dict[str, JsonValue]:
        """A copy of its list or dict, or an empty list if it has no value."""
        text = self.as_str()
        try:
            value = json.loads(text.strip() or "[]")
        except ValueError:
            value = None
        if not isinstance(value, list | dict):
            raise UsageError(f"The item {{{self._name}}} is not a list or a dict: {text!r}.")
        return value

    def clear_info(self) -> None:
        del self._ctx[self._name]

    def __eq__(self, other: object) -> bool:
        return self._value == (other._value if isinstance(other, Item) else other)

    def __bool__(self) -> bool:
        return bool(self._value)

    def __str__(self) -> str:
        return self.as_str()


class Context:
    """It works on a copy of the items. A name may be given with or without its braces."""

    def __init__(
        self,
        items: Mapping[str, JsonValue],
        message: str,
        language: Language,
        now: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        self.message, self.language, self.idempotency_key = message, language, idempotency_key
        self.now = now or datetime.now().astimezone()
        # A value is copied on its way in and out, and never changed.
        self._items = {item_name(name): value for name, value in items.items()}
        self._changes: list[Change] = []
        self._said: list[tuple[str, str | None]] = []

    def say(self, text: Localized, *, asks: str | None = None) -> None:
        """Replies with these very words. `asks` names the item that they ask for."""
        check_text(text, "The text for ctx.say")
        self._said.append((localize(text, self.language), asks and item_name(asks)))

    def __getitem__(self, name: str) -> Item:
        return Item(self, item_name(name))

    def __setitem__(self, name: str, value: JsonValue | Item) -> None:
        plain: object = value._value if isinstance(value, Item) else value
        try:
            kept = deepcopy(_JSON.validate_python(list(plain) if type(plain) is tuple else plain))
        except ValidationError as error:
            raise UsageError(f"The item {name} must be a JSON value, not {value!r}.") from error
        name = item_name(name)
        if name not in self._items or self._items[name] != kept:
            self._changes.append(Change(item=name, value=kept))
        self._items[name] = kept

    def __delitem__(self, name: str) -> None:
        if (name := item_name(name)) in self._items:
            del self._items[name]
            self._changes.append(Change(item=name, cleared=True))

    def __contains__(self, name: str) -> bool:
        return item_name(name) in self._items

    def _branch(self) -> Self:
        """For a function whose writes count only if it returns in time."""
        return type(self)(self._items, self.message, self.language, self.now, self.idempotency_key)

    def _merge(self, branch: Self) -> None:
        self._items = dict(branch._items)
        self._changes += branch._changes
        self._said += branch._said


def item_name(name: str) -> str:
    """Without its braces, and in English if it is a system item."""
    if not isinstance(name, str) or not name.strip("{} "):
        raise UsageError(f"An item's name is a string such as '{{city}}', not {name!r}.")
    name = name.strip()
    bare = name[1:-1].strip() if name.startswith("{") and name.endswith("}") else name
    return str(table("context.system_items").get(bare, bare))
