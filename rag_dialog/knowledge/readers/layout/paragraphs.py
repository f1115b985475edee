"""Joins lines into the paragraphs, list items and code that they were wrapped from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rag_dialog.knowledge.readers.layout.headings import stands_out
from rag_dialog.knowledge.readers.layout.hyphens import Hyphens
from rag_dialog.knowledge.readers.layout.page import CJK, Line, seam
from rag_dialog.knowledge.readers.outline import INDENT, LARGER, Block

_MARKER = re.compile(r"(?P<number>\d{1,2})(?:[.)](?!\d)|[、）]) ?|[•●○◦▪■‣·➢✓◆►▶] ?|[-–*] ")
_CLAUSE = re.compile(
    r"\d+(?:\.\d+)+\.? +(?:[A-Z]|[^\x00-\u2e7f])"
    r"|[(（](?:[a-z]|[ivx]+|\d+|[一二三四五六七八九十]+)[)）]"
    r"|第[\d一二三四五六七八九十百零]+[章节条]|[一二三四五六七八九十]+、|[QA问答][:：]"
)
_SENTENCE_END = re.compile(r"[.!?:;。！？：；][\"'”’)）]?$")
_SPLIT_LINK = re.compile(r"\]\(([^()\s]+)\)(\s?)\[(?=[^\]]*\]\(\1\))")
_NEIGHBOURS = 6
_NARROWEST_COLUMN = 12  # in multiples of the type size, unless it is known to be one


class Paragraphs:
    """Knows a document's line spacing and words, which tell how its lines were broken."""

    def __init__(self, lines: Sequence[Line], body: Line, page_width: float) -> None:
        self._body = body
        self._full = {line for at, line in enumerate(lines[:-1]) if _is_full(lines, at, page_width)}
        steps = Counter(
            round((below.baseline - line.baseline) / line.size, 1)
            for line, below in pairwise(lines)
            if line in self._full and not _SENTENCE_END.search(line.text)
        )
        self._spacing = next((step for step, _ in steps.most_common() if 0.8 < step < 3), 1.3)
        self._hyphens = Hyphens([line.text for line in lines])

    def blocks(self, lines: Sequence[Line]) -> Iterator[tuple[Block, Line | None]]:
        """Each with its first line, unless it is code."""
        group: list[Line] = []
        step = 0
        list_left = None
        for line in (*lines, None):
            if group and (line is None or self._breaks(group, line, step)):
                first = group[0]
                marker = _MARKER.match(first.text)
                if marker:
                    step = int(marker["number"] or step)
                    list_left = min(first.left, list_left or first.left)
                else:
                    list_left = None
                nested = list_left is not None and 1 < (first.left - list_left) / first.size < 8
                yield (
                    (_code(group), None)
                    if self._is_code(group)
                    else (self._block(group, nested), first)
                )
                group = []
            if line:
                group.append(line)

    def _is_code(self, group: list[Line]) -> bool:
        return group[0].fixed and group[-1].fixed and group[0].size <= self._body.size * LARGER

    def _breaks(self, group: list[Line], line: Line, step: int) -> bool:
        last = group[-1]
        wrapped, ended = last in self._full, _SENTENCE_END.search(last.text)
        drop = (line.baseline - last.baseline) / last.size
        if self._is_code(group):
            return not line.fixed or drop > 2.2 * self._spacing
        if abs(line.size - last.size) > (0.25 if line.fixed or last.fixed else 0.06) * last.size:
            return True
        if marker := _MARKER.match(line.text):
            # A wrapped sentence may end in a number: "not for children under / 16. Ask a doctor."
            own = _MARKER.match(group[0].text)
            expected = (1, step + 1, int(own["number"] or 0) + 1 if own else 1)
            dash = len(group) > 1 and not own and re.match("[-–] [a-z]", line.text)
            listed = int(marker["number"]) in expected if marker["number"] else not dash
            if not wrapped or ended or listed:
                return True
        if (ended or not wrapped) and (_CLAUSE.match(line.text) or line.fixed):
            return True
        titled = _CLAUSE.match(last.text) and not ended and not line.text[0].islower()
        display = last.size > 1.5 * self._body.size and line.text.isupper() and drop < 1.3
        if len(group) == 1 and not wrapped and (titled or stands_out(last)) and not display:
            return True
        if line.page != last.page or drop <= 0:
            return not wrapped or bool(ended) or line.bold != last.bold
        runs_on = (wrapped and line.text[0].islower()) or self._goes_on_a_title(last, line)
        if drop > self._spacing + (0.8 if runs_on and not ended else 0.25):
            return True
        restyled = line.font != last.font and "" not in (line.font, last.font)
        if wrapped:
            hanging = len(group) == 1 and (_MARKER.match(last.text) or _CLAUSE.match(last.text))
            indented = not hanging and line.left > last.left + last.size
            marked = restyled or stands_out(line) or line.bold > last.bold
            return bool(ended and (indented or marked))
        if last.size > self._body.size * LARGER:
            return False
        if line.bold != last.bold or restyled or stands_out(line) or (len(group) > 1 and ended):
            return True
        return bool(_MARKER.match(group[0].text)) and line.left < group[0].left + last.size / 2

    def _goes_on_a_title(self, last: Line, line: Line) -> bool:
        """Its lines may be spaced more widely than the text's, and broken early if centred."""
        centred = abs(last.left + last.right - line.left - line.right) < line.size
        large = last.size > self._body.size * LARGER and not _CLAUSE.match(line.text)
        return large and (last in self._full or centred)

    def _block(self, lines: list[Line], nested: bool) -> Block:
        parts = [lines[0].text]
        bold = all(line.bold and not line.gapped for line in lines)
        large = lines[0].size > self._body.size * LARGER
        for last, line in pairwise(lines):
            if self._hyphens.is_soft(last.text, line.text):
                parts[-1] = parts[-1][:-1]
            elif last not in self._full and not large:
                parts.append("\n")
            else:
                parts.append(seam(last.text, line.text))
            parts.append(line.text)
        text = _SPLIT_LINK.sub(r"\2", "".join(parts).replace("\xad", "-"))
        marker = None if large or (bold and text[0].isdigit()) else _MARKER.match(text)
        if marker:
            lead = f"{marker['number']}. " if marker["number"] else "- "
            text = INDENT * nested + lead + text[marker.end() :].replace("\n", f"\n{INDENT}")
        return Block(text, item=bool(marker), bold=bold, size=lines[0].size, pages=_pages(lines))


def is_unfinished(line: Line) -> bool:
    return line.ems > _NARROWEST_COLUMN and not (line.gapped or _SENTENCE_END.search(line.text))


def _pages(lines: Sequence[Line]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(line.page for line in lines))


def _code(lines: Sequence[Line]) -> Block:
    start, longest = min(line.left for line in lines), max(lines, key=lambda e: len(e.text))
    letter = max((longest.right - longest.left) / len(longest.text), 1)
    text = "\n".join(" " * min(round((e.left - start) / letter), 40) + e.text for e in lines)
    fence = "~~~~" if "```" in text else "```"
    return Block(f"{fence}\n{text}\n{fence}".replace("\xad", "-"), pages=_pages(lines))


def _is_full(lines: Sequence[Line], at: int, page_width: float) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    line, following = lines[at], lines[at + 1]
    runs_on = following.text[0].islower() and not _SENTENCE_END.search(line.text)
    broken = following.baseline < line.baseline or line.text.endswith("\xad")
    if runs_on and broken and not (line.gapped or line.fixed):
        return True
    if line.ems < _NARROWEST_COLUMN / (2 if line.edge else 1):
        return False
    near = lines[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
    column = [other for other in near if abs(other.left - line.left) < 4 * line.size]
    flush = [other for other in column if abs(other.left - line.left) < line.size / 2]
    column = flush if len(flush) > 4 else column
    edge = sorted(other.right for other in column)[-1 - (len(column) > 6)]  # one may stick out
    edge = min(edge, line.edge) if runs_on and line.edge else edge
    word = re.match(r"[!-~À-ɏ’]*", following.text)
    letters = len(word[0]) + 1 if word else 1
    needed = letters * line.size * 0.6 + (2 * line.size if CJK.search(following.text) else 0)
    if line.right + needed < edge or (line.gapped and following.gapped and not runs_on):
        return runs_on and not line.gapped and line.right > edge - 0.25 * (edge - line.left)
    # The longest of a few short lines reaches their edge too, but that is not the page's.
    if max(edge, line.right) + needed > (
        line.edge or min(page_width - line.left, 0.85 * page_width)
    ):
        return True
    reaching = sum(other.right > edge - 3 * line.size for other in column)
    if reaching >= 3 and edge - line.left > page_width / 4:
        return True
    return runs_on
