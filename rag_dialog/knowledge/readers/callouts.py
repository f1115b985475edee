"""The words that documentation sites show for a callout or a cross-reference."""

import re
from collections.abc import Sequence

LONGEST_INLINE_TABS = 300
"""In characters of prose. Each tab of a longer set is a section, so that it is found on its own."""

_PLAIN = re.compile(
    r"note|tip|hint|info(?:rmation)?|important|attention|example|question|success|check|failure"
    r"|abstract|summary|bug|error|todo"
)
_SEVERE = ("warning", "danger", "caution")
_NAMED = {
    "seealso": "See also",
    "warn": "Warning",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_TARGETED = re.compile(r"(.*\S)\s+<[^<>]+>", re.DOTALL)
_PROSE = re.compile(r"\s*+(?:(?:[-*+]|\d+[.)]) +)?+(?=\w|[\[\ufdd0]|\*\*)")
_MOST_TABS = 3  # of those that lie one inside another
_LITERAL = ("code", "literal", "math", "samp", "file", "command", "kbd", "")


def callout_title(kind: str, title: str) -> str:
    """Its own title, or else the name of its kind. A warning is always called one."""
    kind = kind.lower().replace("version-", "version")
    if kind in _NAMED:
        return f"{_NAMED[kind]} {title}".strip()
    if kind in _SEVERE and title.isascii() and kind not in title.lower():
        return f"{kind.capitalize()} ({title})" if title else kind.capitalize()
    return title or (kind.capitalize() if _PLAIN.fullmatch(kind) else "")


def icon(name: str) -> str:
    """A tick or a cross may be all that a table's cell says. Other icons are decoration."""
    words = set(re.findall("[a-z]+", re.sub("(?=[A-Z])", " ", name).lower()))
    if words & {"check", "checkmark", "tick"}:
        return "✓"
    return "✗" if words & {"cross", "close", "xmark", "x", "times"} else ""


def in_tab(line: str, tabs: Sequence[str]) -> str:
    """A paragraph far from its tab's label repeats it, since a reply may quote it alone."""
    start = _PROSE.match(line)
    names = ", ".join(filter(None, tabs[-_MOST_TABS:]))
    return f"{start[0]}({names}) {line[start.end() :]}" if start and names else line


def role_text(role: str, text: str) -> str:
    """What Sphinx shows for a role such as :ref:`the rules <rules>`."""
    if role in _LITERAL:
        return text
    if targeted := _TARGETED.fullmatch(text):
        return targeted[1]
    if role in ("pep", "rfc"):
        return f"{role.upper()} {text}"
    if text.startswith("~"):
        return text[1:].rpartition(".")[2]
    return text.removeprefix("!").replace(" --> ", " > ")
