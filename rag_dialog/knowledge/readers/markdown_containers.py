"""Lays out Markdown's admonitions and tabs as plain text under their labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rag_dialog.knowledge.readers.callouts import LONGEST_INLINE_TABS, callout_title, in_tab
from rag_dialog.knowledge.readers.html_widgets import label

BOX, TAB, END, END_OF_TAB, IN_TAB = "\ufdd3", "\ufdd4", "\ufdd5", "\ufdd6", "\ufdd7"
"""The first four begin a line, before any label. The last joins a heading to its tab's label."""

_INDENTED_TAB = "\ufdd8"
_LOWEST = "######"
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?) *+([\w-]+)(?:[\w -]*+[\"'“](.*)[\"'”]| +(.*))?")
_TAB = re.compile(r"===[!+]{,2} +[\"'“](.*)[\"'”]")
_FENCE = re.compile(r"(?::{3,}+|/{3,}+) *+([\w-]*+)(.*)")
_SUB_TAB = re.compile(r"(?:@tab(?::active)?|==) +([^=#]+)(?:#.*)?")
_ALERT = re.compile(r"> ?\[!([\w-]+)\][+-]? *(.*)")
_OPTION = re.compile(r" {4}(?:type|open|attrs|select|new|name):.*")
_HEADING = re.compile(r" {,3}(#{1,6}) ")
_TABS = ("tab", "tab-item", "tabpane", "code-group-item", "group-tab")


@dataclass
class _Box:
    indent: int
    tab: bool
    """Whether it is a tab that ends where its indentation does."""
    shift: int | None = None
    """By how much its content is moved to the left, once that is known."""


def without_containers(text: str) -> str:
    lines = list(_dedented(_marked(_without_alerts(text.split("\n")))))
    return "\n".join(_labelled(lines, set(_long_tabs(lines))))


def _without_alerts(lines: list[str]) -> Iterator[str]:
    inside = False
    for line in lines:
        words = line.lstrip()
        indent = line[: len(line) - len(words)]
        if alert := _ALERT.fullmatch(words):
            inside = True
            yield indent + BOX + (callout_title(alert[1], alert[2]) or alert[1].capitalize())
        else:
            inside = inside and words.startswith(">")
            yield indent + words[1:].removeprefix(" ") if inside else line


def _marked(lines: Iterator[str]) -> Iterator[str]:
    """With one spelling for the openings and ends that each generator writes in its own way."""
    fences: list[bool] = []  # whether a tab is open in each
    opened = False
    for line in lines:
        words = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        if opened and _OPTION.fullmatch(line):
            continue
        opened = False
        if admonition := _ADMONITION.fullmatch(words):
            kind, title = admonition[1], admonition[2] or admonition[3] or ""
            title = "" if title.startswith("inline") else title
            if admonition[3] and not callout_title(kind, ""):
                title = f"{kind} {title}".strip()  # its first word names no kind
            yield indent + BOX + (callout_title(kind, title) or kind.capitalize())
        elif tab := _TAB.fullmatch(words):
            yield indent + _INDENTED_TAB + tab[1]
        elif fences and (tab := _SUB_TAB.fullmatch(words)):
            yield from [indent + END_OF_TAB] * fences[-1]
            fences[-1] = True
            yield indent + TAB + tab[1].strip()
        elif (fence := _FENCE.fullmatch(words)) and fence[1] and not fence[2].startswith("."):
            fences.append(fence[1] in _TABS)
            opened = words.startswith("/")
            title = _title(fence[2])
            yield indent + (TAB + title if fences[-1] else BOX + callout_title(fence[1], title))
        elif fence and not fence[1] and fence[2].startswith("{"):  # as Pandoc and Quarto write it
            fences.append(False)
            kind = re.search(r"\.(?:callout-)?(\w+)", fence[2])
            yield indent + BOX + callout_title(kind[1] if kind else "", _title(fence[2]))
        elif fence and not fence[1] and not fence[2]:
            yield indent + (END_OF_TAB if fences and fences.pop() else END)
        else:
            yield line


def _title(rest: str) -> str:
    if named := re.search(r"""\b(?:title|label)=(["'])(.*?)\1""", rest):
        return named[2]
    title = re.sub(r"\{[^{}]*\}$", "", rest).strip(" |")
    return title[1:-1] if title[:1] + title[-1:] in ("[]", '""') else title


def _dedented(lines: Iterator[str]) -> Iterator[str]:
    boxes: list[_Box] = []
    for line in lines:
        if not (words := line.lstrip(" \t")):
            yield ""
            continue
        indent = len(line[: -len(words)].expandtabs(4))
        while boxes and boxes[-1].indent >= indent:
            yield from [END_OF_TAB] * boxes.pop().tab
        if boxes and boxes[-1].shift is None:
            outer = boxes[-2].shift or 0 if len(boxes) > 1 else 0
            boxes[-1].shift = outer + indent - boxes[-1].indent
        shift = boxes[-1].shift or 0 if boxes else 0
        if words[0] in (BOX, TAB, _INDENTED_TAB):
            boxes.append(_Box(indent, words[0] == _INDENTED_TAB))
            line = line.replace(_INDENTED_TAB, TAB)
        yield " " * (indent - shift) + line.lstrip(" \t") if shift else line


def _long_tabs(lines: list[str]) -> Iterator[int]:
    """The first line of each tab in a long set, unless it is in a list or in another tab."""
    starts: list[int] = []
    depth = length = 0
    for at, line in enumerate([*lines, "the end"]):
        mark = line.lstrip()[:1]
        if mark == TAB:
            starts += [at] if not depth and line[0] == TAB and line[1:].strip() else []
            depth += 1
        elif mark == END_OF_TAB:
            depth = max(depth - 1, 0)
        elif depth and at < len(lines):
            length += len(line)
        elif mark:
            yield from starts if length > LONGEST_INLINE_TABS else ()
            starts, length = [], 0


def _labelled(lines: list[str], long_tabs: set[int]) -> Iterator[str]:
    """The headings and the later paragraphs of a tab carry its label."""
    tabs: list[str] = []
    levels: list[str] = []  # the hashes of the highest heading in each tab
    waiting: list[str] = []
    apart = False
    for at, line in enumerate(lines):
        words = line.lstrip()
        if words[:1] in (BOX, TAB):
            yield from ("", *waiting)
            waiting = [line[: -len(words)] + label(words[1:]), ""] if words[1:].strip() else []
            if words[0] == TAB:
                tabs.append(words[1:])
                levels.append(_LOWEST if at in long_tabs else "")
                waiting[:0] = [f"{_LOWEST} {IN_TAB}{words[1:]}"] if at in long_tabs else []
        elif words[:1] in (END, END_OF_TAB):
            yield from ("", *waiting)
            waiting = []
            if words[0] == END_OF_TAB and tabs:
                tabs.pop()
                yield from (levels.pop(), "")  # an empty heading ends those in the tab
        elif heading := _HEADING.match(line):
            yield f"{line}{IN_TAB}{', '.join(tabs[-3:])}" if any(tabs[-3:]) else line
            if levels:
                levels[-1] = min(levels[-1] or _LOWEST, heading[1])
                waiting = [each for each in waiting if IN_TAB not in each]
        elif words:
            yield from (*waiting, in_tab(line, tabs) if apart and not waiting else line)
            waiting = []
        elif not waiting:
            yield line
        apart = not words
    yield from waiting
