"""Cuts text that stands under no heading into sections, each about one thing."""

import re
from collections.abc import Iterator

from rag_dialog.knowledge.splitting import split_text

UNHEADED_SECTION_CHARACTERS = 2000
"""Prose under no heading gives a section for each paragraph, cut to at most this length."""

LONGEST_WHOLE_LIST = 10_000
"""In characters. Code and tables stay whole at any length."""

_ITEM = r"[-*+•]\s|[(（]?\d+[.)）、]"
_FENCE = r"`{3,}+(?=[^`\n]*$)|~{3,}+(?=[^~\n]*$)"
CONTINUATION = re.compile(rf"[ \t]|{_ITEM}|```|~~~|\||\+[-=]{{2}}|(?i:step \d|a:|answer:)|答[:：]")
_OPENING = re.compile(rf"[ \t]*({_FENCE})")
_WHOLE = re.compile(r"^[ \t]*(?:```|~~~|\|.*\|$)", re.MULTILINE)
_LIST = re.compile(rf"[ \t]*(?:{_ITEM})")
# A blank line, a question's mark, or a numbered Chinese title over an indented paragraph.
_BREAK = re.compile(r"\n\s*\n|\n(?=[Q问][:：]|[一二三四五六七八九十]+、.{1,30}\n[ \t\u3000])")
_LEAD_IN = re.compile(r"(?s:.*[:：?？])|.{,60}[^.!。！]")


def paragraphs(text: str) -> list[str]:
    groups: list[list[str]] = []
    for block in _blocks(text):
        if groups and belong_together(groups[-1][-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [piece for group in groups for piece in cut("\n\n".join(group))]


def belong_together(first: str, second: str) -> bool:
    """A title, question or lead-in stays with what follows it, as do code, lists and tables."""
    if is_label(second) and first.rstrip().endswith("```"):
        return True  # the next of several tabs
    return bool(CONTINUATION.match(second) or _LEAD_IN.fullmatch(first.rstrip()))


def is_label(text: str) -> bool:
    return len(text.split()) <= 3 and len(text) <= 24 and text.endswith((":", "："))


def cut(text: str) -> list[str]:
    """Never inside code or a table, nor between one of them or a list and what introduces it."""
    if len(text) <= UNHEADED_SECTION_CHARACTERS:
        return [text]
    pieces: list[str] = []
    for unit in _units(text):
        if pieces and len(pieces[-1]) + len(unit) + 2 <= UNHEADED_SECTION_CHARACTERS:
            pieces[-1] += f"\n\n{unit}"
        else:
            pieces.append(unit)
    return pieces


def prose_and_code(text: str) -> Iterator[tuple[str, bool]]:
    """Runs of lines, and whether each is fenced code. A fence that is left open is closed."""
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        if not fence and (opening := _OPENING.match(line)):
            yield "\n".join(lines), False
            lines, fence = [line], opening[1]
            continue
        lines.append(line)
        if fence and closes(line, fence):
            yield "\n".join(lines), True
            lines, fence = [], ""
    yield "\n".join([*lines, fence] if fence else lines), bool(fence)


def closes(line: str, fence: str) -> bool:
    mark = line.strip()
    return mark.startswith(fence) and not mark.strip(fence[0])


def fenced(code: str, language: str = "") -> str:
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def _blocks(text: str) -> Iterator[str]:
    for run, is_code in prose_and_code(text):
        blocks = [run] if is_code else _BREAK.split(run)
        yield from (block.strip("\n") for block in blocks if block.strip())


def _units(text: str) -> Iterator[str]:
    runs: list[list[str]] = []
    for block in _blocks(text):
        if runs and (_WHOLE.match(block) or _LIST.match(block) or is_label(runs[-1][-1])):
            runs[-1].append(block)
        else:
            runs.append([block])
    for run in runs:
        listed = any(_LIST.match(line) for block in run for line in block.split("\n"))
        if listed and sum(map(len, run)) <= LONGEST_WHOLE_LIST:
            yield "\n\n".join(run)
            continue
        units: list[list[str]] = []
        for block in run:
            if not _WHOLE.search(block):
                units += ([piece] for piece in split_text(block, UNHEADED_SECTION_CHARACTERS, len))
            elif units:
                units[-1].append(block)
            else:
                units.append([block])
        yield from map("\n\n".join, units)
