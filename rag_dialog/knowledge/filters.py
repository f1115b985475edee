"""Metadata filters. Values are compared as text, since a spreadsheet's 2026 is a string."""

import json
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from rag_dialog.errors import UsageError

DOCUMENT = "document"
"""Every section has this label: the name of its document, and of each folder above that."""

Value = str | int | float | bool
Where = Mapping[str, Value | Sequence[Value]]
"""For each name, the value that a section must have, or several of which it must have one."""

Filter = tuple[tuple[str, tuple[str, ...]], ...]
"""A checked `Where`. Two that are added together must both hold."""


def make_filter(where: object) -> Filter:
    if where is None:
        return ()
    if not isinstance(where, Mapping):
        raise UsageError(
            f"`where` must map names to values, such as {{'city': 'Leeds'}}: {where!r}"
        )
    conditions = []
    for name, wanted in where.items():
        values = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
        if not isinstance(name, str) or not all(isinstance(value, Value) for value in values):
            raise UsageError(
                f"`where` has {name!r}: {wanted!r}. Give a name with a string, a number, "
                "a boolean or a list of them."
            )
        conditions.append((_as_text(name), tuple(sorted({_as_text(value) for value in values}))))
    return tuple(sorted(conditions))


def as_where(checked: Filter) -> dict[str, list[str]] | None:
    """One that matches the same sections, or None for all."""
    where: dict[str, list[str]] = {}
    for name, values in checked:
        where[name] = [each for each in where.get(name, values) if each in values]
    return where or None


def labels(metadata: Mapping[str, JsonValue]) -> set[tuple[str, str]]:
    """What filters can match: each plain value, and each plain member of a list."""
    return {
        (_as_text(name), _as_text(value))
        for name, held in metadata.items()
        for value in (held if isinstance(held, list) else [held])
        if isinstance(value, Value)
    }


def _as_text(value: Value) -> str:
    if isinstance(value, str):
        return value.strip().encode(errors="replace").decode().replace("\0", "\ufffd")
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
