"""Tells a Word document's headings, clauses and items apart. Contracts style them alike."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from rag_dialog.knowledge.readers.outline import INDENT, TITLE, Block, body_size, infer_headings
from rag_dialog.knowledge.readers.word_numbering import BULLET, Number
from rag_dialog.knowledge.readers.word_runs import Run, join_runs
from rag_dialog.knowledge.readers.word_styles import is_on
from rag_dialog.text.language import count_words
from rag_dialog.text.links import without_addresses
from rag_dialog.text.provisions import DIVISIONS, Label, follows, leading_label

_LONGEST_TITLE, _LONGEST_HEADING, _SHORTEST_SENTENCE = 8, 24, 5  # words
_TITLE_RANK = 20
_ENDS_A_CLAUSE = re.compile(r"(?:[.,;:。，；：]|; \w{2,3})[\"'”’)）]?$")
_PLAIN_WORDS = re.compile(r"[^\W\d][\w &'’()（）《》-]*")
_ITEM = re.compile(r"[(（\[]?\w{1,5}[.．)）\]、]|\S?")


def paragraph_block(
    runs: list[Run], level: int | None, number: Number | None, number_alone: bool
) -> Block | None:
    """Steps, bullets and sub-clauses are lines of a list. A clause is a paragraph."""
    text = "\n".join(filter(None, map(str.strip, join_runs(runs).split("\n"))))
    if not text:
        return Block(number.label) if number and number_alone and number.label != BULLET else None
    inked = [run for run in runs if run.text.strip()]
    sizes = ((run.text, run.look.get("sz", "")) for run in inked)
    size = body_size((each, float(size) if size.isdecimal() else 20) for each, size in sizes)
    block = Block(text, level, bold=all(is_on(run.look.get("b")) for run in inked), size=size)
    if number is None or (level is not None and number.label in (BULLET, "")):
        return block
    label = f"{number.label}." if number.label.isdecimal() and level is None else number.label
    lead = label if label.endswith(("、", "）")) else f"{label} "
    if level is not None or not _ITEM.fullmatch(label):
        return replace(block, text=lead + text)
    lead = INDENT * number.depth + (lead if label else INDENT)
    return replace(block, text=lead + text.replace("\n", "\n" + INDENT), item=True)


def settle_headings(blocks: list[Block]) -> list[Block]:
    blocks = list(_without_clauses(blocks))
    if not any(block.level and block.text for block in blocks):
        blocks = _with_numbered_titles(blocks)
    blocks = list(_with_ends(_with_title(blocks)))
    return [b if b.level is None else replace(b, text=without_addresses(b.text)) for b in blocks]


def _with_title(blocks: list[Block]) -> list[Block]:
    """A short first line in plain type, straight above the first numbered heading, is the title."""
    if len(blocks) < 2 or any(block.level == TITLE for block in blocks):
        return blocks
    first, second = blocks[:2]
    short = count_words(first.text) <= _LONGEST_TITLE and _PLAIN_WORDS.fullmatch(first.text)
    if short and first.level is None and second.level and leading_label(second.text):
        return [replace(first, level=TITLE), *blocks[1:]]
    return blocks


def _without_clauses(blocks: list[Block]) -> Iterator[Block]:
    """A heading that is a whole clause, or that would vanish with nothing under it, is text."""
    levels: list[int] = []  # of the open headings
    for block, following in zip(blocks, [*blocks[1:], Block("", 0)], strict=False):
        if block.level is None:
            yield block
            continue
        closes = bool(levels) and levels[-1] >= block.level
        levels = [level for level in levels if level < block.level]
        bare = following.level is not None and following.level <= block.level
        if block.level and _is_a_clause(block.text, bare):
            yield from [Block("", block.level)] * closes  # it is no part of the heading before it
            yield Block(block.text, size=block.size)
        else:
            levels.append(block.level)
            yield block


def _with_ends(blocks: list[Block]) -> Iterator[Block]:
    """Clause 4.2 is no part of the heading 4.1, though it has no heading of its own."""
    path: list[tuple[int, Label | None]] = []
    for block in blocks:
        own = leading_label(block.text)
        if block.level is not None:
            path = [*(each for each in path if each[0] < block.level), (block.level, own)]
        elif own and (own.kind or own.number[1:]) and not own.runs_on:
            ended = [level for level, label in path if label and _is_next(own, label)]
            path = [each for each in path if not ended or each[0] < ended[0]]
            yield from (Block("", level) for level in ended[:1])
        yield block


def _is_next(label: Label, before: Label) -> bool:
    return label.kind == before.kind and follows(label, before)


def _is_a_clause(text: str, bare: bool) -> bool:
    words = count_words(text)
    sentence = words > _SHORTEST_SENTENCE and bool(_ENDS_A_CLAUSE.search(text))
    if leading_label(text):
        return bare or sentence or (words > _LONGEST_HEADING and not text.endswith(("?", "？")))
    if bare:
        return sentence or words > _LONGEST_TITLE
    return words > _LONGEST_HEADING and not text.endswith(("?", "？"))


def _with_numbered_titles(blocks: list[Block]) -> list[Block]:
    """Beside lines in large or bold type, "4. Use" heads the clauses that are numbered from it."""
    labels = [leading_label(block.text) for block in blocks]
    titles = {at for at in range(len(blocks) - 1) if _is_a_title(blocks, labels, at)}
    # Where only some items of a list have parts, it is a list of steps.
    listed = [(at, e) for at, e in enumerate(labels) if e and _is_listed(e, blocks[at])]
    if any(
        a in titles and b not in titles and _is_next(y, x) for (a, x), (b, y) in pairwise(listed)
    ):
        titles -= {at for at, _ in listed if not blocks[at].bold}
    freed = [
        replace(block, text=block.text.strip(), item=False, bold=True) if at in titles else block
        for at, block in enumerate(blocks)
    ]
    # Lines in one type are nested by their numbers, through sizes that differ too little to count.
    ranked = [
        replace(block, size=block.size + _rank(label) / 100) if label and block.bold else block
        for block, label in zip(freed, labels, strict=True)
    ]
    if titles and not labels[0] and ranked[0].bold:
        ranked[0] = replace(ranked[0], size=ranked[0].size + _TITLE_RANK / 100)
    # A table has no size of its own, and beside a long one every line would be large.
    prose = body_size((b.text, b.size) for b in blocks if b.size and _ENDS_A_CLAUSE.search(b.text))
    inferred = infer_headings([replace(block, size=block.size or prose) for block in ranked])
    return [old if new.level is None else new for old, new in zip(blocks, inferred, strict=True)]


def _is_listed(label: Label, block: Block) -> bool:
    return not (label.kind or label.number[1:] or label.bracketed or block.text.startswith(" "))


def _is_a_title(blocks: list[Block], labels: list[Label | None], at: int) -> bool:
    block, own, following = blocks[at], labels[at], labels[at + 1]
    if not own or own.bracketed or count_words(block.text) > _LONGEST_TITLE:
        return False
    if own.kind in DIVISIONS or (following and following.number[:-1] == own.number):
        return True
    if own.script == "han" and not _ENDS_A_CLAUSE.search(block.text):  # 一、 in official papers
        return not (following and _is_next(following, own))
    return block.bold and not (blocks[at + 1].item and not (following and following.bracketed))


def _rank(label: Label) -> int:
    """Higher for a larger part."""
    if label.kind in DIVISIONS:
        return 10 + len(DIVISIONS) - DIVISIONS.index(label.kind)
    return max(8 - len(label.number), 0) + (label.script == "han") - label.bracketed
