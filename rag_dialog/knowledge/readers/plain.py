"""Reads plain text, and any other text that stands under no heading."""

import re

from rag_dialog.knowledge.readers.common import Ids, text_of
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.splitting import split_text

UNHEADED_SECTION_CHARACTERS = 2000
"""Text under no heading gives a section for each paragraph, cut to at most this length."""

CONTINUATION = re.compile(r"[ \t]|[-*•]\s|[(（]?\d+[.)）、]|(?i:step \d|a:|answer:)|答[:：]")
# A blank line, a question's mark, or a numbered Chinese title over an indented paragraph.
_BREAK = re.compile(r"\n\s*\n|\n(?=[Q问][:：]|[一二三四五六七八九十]+、.{1,30}\n[ \t\u3000])")
_LEAD_IN = re.compile(r"(?s:.*[:：?？])|.{,60}[^.!。！]")


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    ids = Ids(document)
    pieces = paragraphs(text_of(content, encoding).strip("\n").rstrip())
    return [Section(ids.take(()), document, (), piece) for piece in pieces]


def paragraphs(text: str) -> list[str]:
    groups: list[list[str]] = []
    for block in _BREAK.split(text) if text else ():
        if groups and belong_together(groups[-1][-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [piece for group in groups for piece in cut("\n\n".join(group))]


def belong_together(first: str, second: str) -> bool:
    """A title, question or lead-in stays with what follows it, and a list stays together."""
    return bool(CONTINUATION.match(second) or _LEAD_IN.fullmatch(first.rstrip()))


def cut(text: str) -> list[str]:
    return split_text(text, UNHEADED_SECTION_CHARACTERS, len)
