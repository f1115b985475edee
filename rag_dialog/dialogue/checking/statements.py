"""Cuts a written answer, as it arrives, into statements and the sources that each cites."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rag_dialog.dialogue.checking.exact import MARKER
from rag_dialog.text.sentences import find_sentences

# Straight after a word it is one only at a statement's end: a[1] is code.
_MARK = re.compile(r"(?:(?<![A-Za-z_)])|(?=(?:\[\d+\])+(?:[.,;!?。，；]|$)))\[(\d{1,3})\](?!\()")
_MARKS = re.compile(r"(?:\s*\[\d{1,3}\])+[.。]?")
_MARKED_END = re.compile(r"[.!?](?=(?:\[\d{1,3}\])+\s)")
_LEAST_AHEAD = 6  # characters, in which a mark may follow a full stop


class Statement(NamedTuple):
    written: str
    """With the space before it, and its marks."""
    text: str
    cited: frozenset[int]

    @property
    def leads_in(self) -> bool:
        return self.text.rstrip("* ").endswith((":", "："))

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))


def find_statements(chunks: Iterable[str]) -> Iterator[Statement]:
    """Together they are all of the text. Each is given once the next has begun."""
    text = ""
    for chunk in chunks:
        text += chunk
        while (end := _first_end(text)) and len(text[end:].strip()) > _LEAST_AHEAD:
            yield _statement(text[:end])
            text = text[end:]
    while text:
        end = _first_end(text) or len(text)
        yield _statement(text[:end])
        text = text[end:]


def _first_end(text: str) -> int:
    sentences = find_sentences(text)
    if not sentences or (text.count("```") % 2 and "```" in sentences[0].value):
        return 0
    start, end, said = sentences[0]
    if "`" not in said and (marked := _MARKED_END.search(text, start, end)):
        end = marked.end()
    marks = _MARKS.match(text, end)
    return marks.end() if marks else end


def _statement(written: str) -> Statement:
    prose = re.sub(r"`+[^`]*`+", " ", written)
    cited = frozenset(int(each) for each in _MARK.findall(prose))
    text = re.sub(rf"(`+[^`]*`+)| ?{_MARK.pattern}", lambda found: found[1] or "", written)
    return Statement(written, MARKER.sub("", text.strip()).strip(), cited)
