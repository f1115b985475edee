"""`ctx`: what an author's function sees of one conversation."""

import json
import math
from collections.abc import Mapping
from copy import deepcopy

from pydantic import JsonValue, TypeAdapter, ValidationError

from rag_dialog.errors import UsageError
from rag_dialog.language import Language

Items = dict[str, JsonValue]

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


class Item:
    """A handle on one item, which need not be set."""

    def __init__(self, items: Items, name: str) -> None:
        self._items, self._name = items, name

    def state(self) -> int:
        """1 if it has a value, 0 if that is None because the user declined, and -1 if unset."""
        return int(self._items[self._name] is not None) if self._name in self._items else -1

    def as_str(self) -> str:
        value = self._items.get(self._name)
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
            raise UsageError(f"The item {self._name} is not a number: {text!r}.")
        return int(number) if number == int(number) else number

    def as_json(self) -> list[JsonValue] | dict[str, JsonValue]:
        """A copy of its list or dict, or an empty list if it has no value."""
        text = self.as_str()
        try:
            value = json.loads(text.strip() or "[]")
        except ValueError:
            value = None
        if not isinstance(value, list | dict):
            raise UsageError(f"The item {self._name} is not a list or a dict: {text!r}.")
        return value

    def clear_info(self) -> None:
        self._items.pop(self._name, None)

    def __eq__(self, other: object) -> bool:
        value = other._items.get(other._name) if isinstance(other, Item) else other
        return self._items.get(self._name) == value

    def __bool__(self) -> bool:
        return bool(self._items.get(self._name))

    def __str__(self) -> str:
        return self.as_str()


class Context:
    """It works on a copy of the items. A name may be given with or without its braces."""

    def __init__(self, items: Mapping[str, JsonValue], message: str, language: Language) -> None:
        self.message, self.language = message, language
        self._items: Items = {_braced(name): deepcopy(value) for name, value in items.items()}

    def __getitem__(self, name: str) -> Item:
        return Item(self._items, _braced(name))

    def __setitem__(self, name: str, value: JsonValue) -> None:
        try:
            self._items[_braced(name)] = deepcopy(_JSON.validate_python(value))
        except ValidationError as error:
            raise UsageError(f"The item {name} must be a JSON value, not {value!r}.") from error

    def __delitem__(self, name: str) -> None:
        self[name].clear_info()

    def __contains__(self, name: str) -> bool:
        return _braced(name) in self._items


def _braced(name: str) -> str:
    if not isinstance(name, str):
        raise UsageError(f"An item's name is a string such as '{{city}}', not {name!r}.")
    return name if name.startswith("{") and name.endswith("}") else f"{{{name}}}"
