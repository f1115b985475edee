"""Builds sections from the paragraphs of a web page, a Word document or a PDF."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import groupby
from textwrap import dedent

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers.common import Ids, one_line
from rag_dialog.knowledge.readers.plain import CONTINUATION, belong_together, cut
from rag_dialog.knowledge.sections import Section

TITLE = 0
INDENT = "   "
LARGER = 1.08  # times the body's size, above which type is large

_LONGEST_HEADING = 120
_MOST_LEVELS = 9
_CALLOUT = re.compile(
    r"(?i)^(?:note|warning|caution|important|tip|注意|警告|提示)(?:[:：]|$)|[!！]$"
)
_LATER_STEP = re.compile(r"(?!1\.)\d+\. ")
_SENTENCE_END = re.compile(r"[.,;。，；]$")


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


def table(rows: Iterable[Sequence[str]]) -> list[Block]:
    """A Markdown table. A bar in a cell becomes a wide one, as an escape would be read out."""
    cleaned = ([one_line(cell).replace("|", "｜") for cell in row] for row in rows)
    filled = [row for row in cleaned if any(row)]
    if not filled:
        return []
    width = max(map(len, filled))
    header = filled[0] + [""] * (width - len(filled[0]))
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *filled[1:]))
    return [Block("\n".join(lines))]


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
    for path, body in _parts(blocks):
        if headings := tuple(filter(None, (one_line(heading.text) for heading in path))):
            text = headings[-1] if join(body) in (".", "。") else join(body)
            place, anchor = (ids.take(headings), document, headings), path[-1].anchor
            sections.append(Section(*place, text, _pages(body), anchor=anchor))
            continue
        for group in _paragraphs(body):
            for piece in cut(join(group)):
                name = sha256(piece.encode()).hexdigest()[:8]  # a position would shift with edits
                sections.append(Section(ids.take([name]), document, (), piece, _pages(group)))
    if not sections:
        raise RagDialogError("it holds no text apart from any headings; add some or remove it")
    return sections


def _could_be_heading(block: Block) -> bool:
    text = block.text
    short = len(text) <= _LONGEST_HEADING and "\n" not in text and not _SENTENCE_END.search(text)
    return short and block.level is None and not block.item and any(map(str.isalpha, text))


def _interrupts(blocks: list[Block], at: int, usual: float) -> bool:
    """Whether a bold line is a warning, a caption or an aside between two steps."""
    following = blocks[at + 1].text if at + 1 < len(blocks) else ""
    between_steps = at > 0 and blocks[at - 1].item and _LATER_STEP.match(following)
    return bool(blocks[at].size < usual or _CALLOUT.search(blocks[at].text) or between_steps)


def _parts(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    path: list[Block] = []
    for is_body, run in groupby(blocks, lambda block: block.level is None):
        if is_body:
            yield path, list(run)
            continue
        for heading in run:
            path = [above for above in path if (above.level or 0) < (heading.level or 0)]
            path.append(heading)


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
