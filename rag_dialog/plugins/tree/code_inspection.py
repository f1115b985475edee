"""What a node's code or description names, told without running it."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

from rag_dialog.plugins.tree.nodes import Node


def wording(node: Node) -> list[str]:
    """Its description and its functions' strings. A method that they call is as in `.state(`."""
    values = (value for key, value in node.pairs() if key == "description" or callable(value))
    return [text for value in values for text in _texts(value, set())]


def names_item(node: Node, name: str) -> bool:
    forms = f"{{{name}}}", f'"{name}"', f"'{name}'"
    return any(text == name or any(form in text for form in forms) for text in wording(node))


def _texts(value: object, seen: set[int]) -> Iterator[str]:
    """With those of the constants, and of the file's other functions, that a function names."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType):
        yield from (f".{name}(" for name in value.co_names)
        yield from _texts(value.co_consts, seen)
    elif isinstance(value, tuple):
        for each in value:
            yield from _texts(each, seen)
    elif inspect.isfunction(value):
        yield from _texts(value.__code__, seen)
        with suppress(ValueError):  # a name that is not bound yet
            named = inspect.getclosurevars(value)
            for each in (*named.nonlocals.values(), *named.globals.values()):
                own = getattr(each, "__globals__", value.__globals__) is value.__globals__
                yield from _texts(each, seen) if own else ()
    elif isinstance(source := getattr(value, "source", None), str):
        yield source
