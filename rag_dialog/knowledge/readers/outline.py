"""Builds sections from the paragraphs of a web page, a Word document or a PDF."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import groupby, pairwise
from textwrap import dedent

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.common import Ids, one_line, warn
from rag_dialog.knowledge.readers.paragraphs import CONTINUATION, belong_together, cut
from rag_dialog.knowledge.readers.table_forms import Looks, is_a_form, is_unmarked
from rag_dialog.knowledge.readers.table_headers import (
    count_header_rows,
    count_titles,
    fields,
    is_all_data,
    join_header,
)
from rag_dialog.knowledge.sections import Section
from rag_dialog.text.links import without_addresses

logger = logging.getLogger(__name__)

TITLE = 0
INDENT = "   "
LARGER = 1.08  # times the body's size, above which type is large

_LONGEST_HEADING = 120
_MOST_LEVELS = 9
_TOP_ROWS = 20  # of a table, in which its title and header are sought
_CALLOUT = re.compile(
    r"(?i)^(?:note|warning|caution|important|tip|注意|警告|提示)(?:[:：]|$)|[!！]$"
)
_LATER_STEP = re.compile(r"(?!1\.)\d+\. ")
_SENTENCE_END = re.compile(r"[.,;。，；]$")
_NUMBERING = re.compile(r"^(?:[\d.]+\s|第\S{1,6}[章节条]|(?i:chapter|part|section|step) \w+\W*)")
_STATEMENT = re.compile(r"\d|[:：]\s*\S|[.!。！]$|\s\S+\s\S+\s|[\u4e00-\u9fff]{7}")
_CONTENTS = re.compile(r"(?i)(?:table of )?contents:?|目\s*录")


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    level: int | None = None
    """A heading's, from `TITLE` down."""
    item: bool = False
    """Whether it is a line of a list, with its marker."""
    bold: bool = False
    size: float = 0
    pages: tuple[int, ...] = ()
    anchor: str = ""
    """A heading's id on its web page."""


def table(
    rows: Iterable[Sequence[str]], header_rows: int | None = None, looks: Looks = ()
) -> list[Block]:
    """A Markdown table under any title, or a list if it holds only labels and their values.

    `header_rows` is given where the document marks them. Otherwise the cells' `looks` help to tell.
    A bar in a Markdown table's cell becomes a wide one, as an escape would be read out.
    """
    cleaned = ([one_line(cell) for cell in row] for row in rows)
    filled = [row for row in cleaned if any(row)]
    if not filled:
        return []
    width = max(map(len, filled))
    filled[:_TOP_ROWS] = [_padded(row, width) for row in filled[:_TOP_ROWS]]
    titles = count_titles(filled[:_TOP_ROWS]) if width > 1 else 0
    above, body = [Block(row[0]) for row in filled[:titles]], filled[titles:]
    if header_rows is None or 0 < header_rows <= titles:
        top, looks = filled[titles:_TOP_ROWS], [row for row in looks if row][titles:_TOP_ROWS]
        count = count_header_rows(top)
        count = 0 if count == 1 and is_a_form(top, looks) else count
    else:
        count = max(header_rows - titles, 0) if header_rows < len(filled) else 1
    if count == 0 and (width == 2 or header_rows is None):
        for upper, lower in reversed(list(pairwise(body))):
            if width % 2 and upper[width - 1 :] == lower[width - 1 :]:  # merged down beside them
                del lower[width - 1 :]
        pairs = (pair for row in body for pair in fields(row))
        return above + [Block(f"- {_pair(*each)}", item=True) for each in pairs]
    if header_rows is None and count == 1 and is_all_data(top, is_unmarked(looks)):
        body.insert(0, [""] * width)
    count = max(min(count, _TOP_ROWS - titles), 1)
    lines = (join_header(body[:count]), ["---"] * width, *body[count:])
    joined = (" | ".join(cell.replace("|", "｜") for cell in row) for row in lines)
    return [*above, Block("\n".join(f"| {row} |" for row in joined))]


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _pair(label: str, value: str) -> str:
    if not label or not value or label == value:
        return label or value
    ended = without_addresses(label).endswith((":", "：", "?", "？"))
    return f"{label} {value}" if ended else f"{label}: {value}"


def body_size(texts: Iterable[tuple[str, float]]) -> float:
    """The type size that most of the characters have."""
    sizes: Counter[float] = Counter()
    for text, size in texts:
        sizes[size] += len(text)
    return max(sizes, key=sizes.__getitem__, default=0)


def infer_headings(blocks: list[Block]) -> list[Block]:
    """Where none are marked, short lines in large or bold type are headings."""
    if any(block.level for block in blocks):
        return blocks
    usual = body_size((block.text, block.size) for block in blocks)
    short = [at for at, block in enumerate(blocks) if _could_be_heading(block)]
    chosen = [at for at in short if blocks[at].size > usual * LARGER]
    chosen += [at for at in short if blocks[at].bold and not _interrupts(blocks, at, usual)]
    sizes = sorted({blocks[at].size for at in chosen}, reverse=True)[:_MOST_LEVELS]
    levels = {at: 2 + sum(size > blocks[at].size for size in sizes) for at in chosen}
    if levels.get(0, 0) == levels.get(1):
        levels[0] = 1
    # A line with nothing under it would vanish as a heading, so it stays as text.
    for at in sorted(levels, reverse=True):
        if at + 1 == len(blocks) or levels.get(at + 1, _MOST_LEVELS + 3) <= levels[at]:
            del levels[at]
    return [replace(b, level=levels[at]) if at in levels else b for at, b in enumerate(blocks)]


def build_sections(blocks: Iterable[Block], document: str) -> list[Section]:
    ids = Ids(document)
    sections = []
    for path, body in parts(blocks, document):
        if headings := tuple(one_line(heading.text) for heading in path):
            text = headings[-1] if join(body) in (".", "。") else join(body)
            place, anchor = (ids.take(headings), document, headings), anchor_of(path)
            sections.append(Section(*place, text, _pages(body), anchor=anchor))
            continue
        for group in _paragraphs(body):
            for piece in cut(join(group)):
                name = sha256(piece.encode()).hexdigest()[:8]  # a position would shift with edits
                sections.append(Section(ids.take([name]), document, (), piece, _pages(group)))
    if not sections:
        raise RagDialogError("it holds no text apart from any headings; add some or remove it")
    return sections


def anchor_of(path: Sequence[Block]) -> str:
    """That of the nearest heading that has one."""
    return next((heading.anchor for heading in reversed(path) if heading.anchor), "")


def parts(blocks: Iterable[Block], document: str) -> Iterator[tuple[list[Block], list[Block]]]:
    """Each path of headings with the blocks under it. A heading with no text only ends another.

    A heading with nothing under it is its own text if it states something, and else is reported.
    """
    blocks = list(blocks)
    listed = _lines_of_contents(blocks)
    path: list[Block] = []
    body: list[Block] = []
    bare = []
    for at, (block, following) in enumerate(pairwise([*blocks, Block("", TITLE)])):
        if block.level is None:
            body.append(block)
        else:
            path = [above for above in path if (above.level or 0) < block.level]
            path += [block] if block.text.strip() else []
        if following.level is None:
            continue
        text = one_line(block.text) if block.level is not None else ""
        if text and _is_bare(block, following) and at not in listed:
            if _STATEMENT.search(_NUMBERING.sub("", text)) and not text.endswith(("?", "？")):
                body = [Block(text, pages=block.pages)]
            elif not _CONTENTS.fullmatch(text):
                bare.append(text)
        if body:
            yield path, body
            body = []
    warn(logger, document, "left out headings with no text under them", list(dict.fromkeys(bare)))


def _is_bare(heading: Block, following: Block) -> bool:
    return following.level is not None and following.level <= (heading.level or 0)


def _lines_of_contents(blocks: list[Block]) -> set[int]:
    """The places of headings that stand together and come again later, over their text."""
    texts = {at: one_line(b.text) for at, b in enumerate(blocks) if b.level is not None}
    pairs = enumerate(pairwise(blocks))
    last = {texts[at]: at for at, pair in pairs if at in texts and not _is_bare(*pair)}
    again = {at for at, text in texts.items() if last.get(text, 0) > at}
    return {at for at in again if again & {at - 1, at + 1} or texts.get(at + 1) == texts[at]}


def _could_be_heading(block: Block) -> bool:
    text = block.text
    short = len(text) <= _LONGEST_HEADING and "\n" not in text and not _SENTENCE_END.search(text)
    return short and block.level is None and not block.item and any(map(str.isalpha, text))


def _interrupts(blocks: list[Block], at: int, usual: float) -> bool:
    """Whether a bold line is a warning, a caption or an aside between two steps."""
    following = blocks[at + 1].text if at + 1 < len(blocks) else ""
    between_steps = at > 0 and blocks[at - 1].item and _LATER_STEP.match(following)
    return bool(blocks[at].size < usual or _CALLOUT.search(blocks[at].text) or between_steps)


def _paragraphs(body: list[Block]) -> list[list[Block]]:
    groups = [body[:1]]
    for block in body[1:]:
        last = groups[-1][-1]
        same_page = last.pages[-1:] == block.pages[:1]
        if CONTINUATION.match(block.text) or (same_page and belong_together(last.text, block.text)):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def join(blocks: list[Block]) -> str:
    runs = ((item, [b.text for b in run]) for item, run in groupby(blocks, lambda b: b.item))
    return "\n\n".join(dedent("\n".join(run)) if item else "\n\n".join(run) for item, run in runs)


def _pages(blocks: list[Block]) -> tuple[int, ...]:
    return tuple(sorted({page for block in blocks for page in block.pages}))
