"""Cuts a section that is too long to embed, keep in memory or quote as one."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.splitting import BLOCK_CHARACTERS, LONGEST_WHOLE_TEXT, cut_blocks

_TABLE_HEAD = re.compile(r"^\|.*\n\|[-:| ]+\n", re.MULTILINE)
_ROWS = re.compile(r"(?:\|.*\n?)*")


def in_parts(sections: Sequence[Section]) -> list[Section]:
    """Raises a `RagDialogError` whose message completes "Cannot read NAME: "."""
    taken = {section.id for section in sections}
    return [part for section in sections for part in _parts(section, taken)]


def _parts(section: Section, taken: set[str]) -> Iterator[Section]:
    whole = len(section.text) <= LONGEST_WHOLE_TEXT
    repeated = len(section.path) + sum(map(len, section.questions))
    if not whole:
        repeated += len(section.id) + len(json.dumps(section.metadata, ensure_ascii=False))
    if repeated > LONGEST_WHOLE_TEXT:
        raise RagDialogError(
            f"the headings, questions and metadata of '{section.id[:60]}' have {repeated:,} "
            f"characters, and the limit is {LONGEST_WHOLE_TEXT:,}; shorten them"
        )
    if whole:
        yield section
        return
    ids = (name for n in count(2) if (name := f"{section.id}#part {n}") not in taken)
    # What every part repeats must not outweigh the text.
    blocks = cut_blocks(section.text, max(BLOCK_CHARACTERS, repeated))
    for place, text in enumerate(_with_table_heads(blocks)):
        yield replace(section, id=next(ids) if place else section.id, text=text)


def _with_table_heads(blocks: Iterable[str]) -> Iterator[str]:
    """Rows mean nothing without the names of their columns."""
    head = ""
    for block in blocks:
        goes_on = block.startswith("|") and not _TABLE_HEAD.match(block)
        yield (text := head + block if goes_on else block)
        heads = list(_TABLE_HEAD.finditer(f"{text}\n"))
        unfinished = heads and _ROWS.fullmatch(text[heads[-1].end() :])
        head = heads[-1][0] if unfinished else ""
