"""The cue words of each language, which stand in the TOML files beside this one.

An entry is named `table.key`. A cue is a regular expression, or a list of alternatives, and in it
`{table.key}` stands for another: that of the same file if it has one, and else that of any.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

_REFERENCE = re.compile(r"\{([a-z_]+\.[a-z_]+)\}")


@cache
def entries() -> dict[str, dict[str, Any]]:
    """For each name, its value in each file that has it. English comes before Chinese."""
    found: dict[str, dict[str, Any]] = {}
    for file in sorted(files(__package__).iterdir(), key=lambda each: each.name):
        if file.name.endswith(".toml"):
            for heading, values in tomllib.loads(file.read_text("utf-8")).items():
                for key, value in values.items():
                    found.setdefault(f"{heading}.{key}", {})[file.name[:-5]] = value
    return found


@cache
def cue(name: str, language: str | None = None) -> re.Pattern[str]:
    """It matches the cue in any language, or in this one. Texts are to be in lower case."""
    return re.compile("|".join(_sources(name, language)) or "(?!)")


@cache
def alternatives(name: str) -> tuple[re.Pattern[str], ...]:
    """Each on its own, so that several may name the same groups."""
    return tuple(map(re.compile, _sources(name, None)))


@cache
def word_set(name: str) -> frozenset[str]:
    """Of an entry that lists words with spaces between."""
    return frozenset(" ".join(entries()[name].values()).split())


@cache
def table(name: str) -> dict[str, Any]:
    """Of an entry that maps words to values."""
    return {word: value for own in entries()[name].values() for word, value in own.items()}


def _sources(name: str, language: str | None) -> list[str]:
    return [
        _filled(source, file)
        for file, value in entries()[name].items()
        if language in (None, file)
        for source in ([value] if isinstance(value, str) else _listed(value))
    ]


def _listed(value: list[str] | dict[str, Any]) -> list[str]:
    """A table's words are a cue too, the longest first."""
    return value if isinstance(value, list) else sorted(map(re.escape, value), key=len)[::-1]


def _filled(source: str, file: str) -> str:
    def other(found: re.Match[str]) -> str:
        own = file if file in entries()[found[1]] else None
        return f"(?:{'|'.join(_sources(found[1], own)) or '(?!)'})"

    return _REFERENCE.sub(other, source)
