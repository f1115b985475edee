"""Keeps a question about one code or model from being answered with its neighbour's section."""

from collections.abc import Sequence
from functools import lru_cache

from rag_dialog.knowledge.entries import Entry
from rag_dialog.text.codes import Code, find_codes

_CACHED_TEXTS = 1024


def with_its_codes(message: str, entries: Sequence[Entry]) -> list[Entry]:
    """Those that may answer it. A code counts only if the documents have others of its series,
    since an order number or "mp3" need not be in the answer."""
    asked = find_codes(message)
    fitting = [
        {entry for entry in entries if _has(entry, code)}
        for code in asked
        if any(_has_a_neighbour(entry, code) for entry in entries)
    ]
    if not all(fitting):
        return []
    held = set().union(*fitting)
    above = {each.section.above for each in held}
    others = {e for e in entries if held and any(_is_of_another(e, code) for code in asked)}
    return [e for e in entries if e in held or not (e in others or e.section.place in above)]


def _has(entry: Entry, code: Code) -> bool:
    own = (*_heading_codes(entry), *_codes(entry.section.text))
    if any(each.covers(code) for each in own):
        return True
    bare = code.series == "#" or not code.sure
    texts = entry.file_name, entry.lead, entry.section.text
    return bare and any(code.number in text for text in texts)


def _has_a_neighbour(entry: Entry, code: Code) -> bool:
    """A word and a number name something only where a heading has such a pair."""
    within = [each for each in _codes(entry.section.text) if each.sure and code.sure]
    return _is_of_another(entry, code) or any(_alike(each, code) for each in within)


def _is_of_another(entry: Entry, code: Code) -> bool:
    """An FAQ's question is how somebody put it, and so names nothing exactly."""
    sure = code.sure or not entry.section.questions
    return sure and any(_alike(each, code) for each in _heading_codes(entry))


def _alike(one: Code, other: Code) -> bool:
    """ "Aged 2 to 5" is a quantity, and no name."""
    named = one.sure or not one.reach
    return named and one.series == other.series and not one.covers(other)


def _heading_codes(entry: Entry) -> list[Code]:
    return _codes(f"{entry.file_name if entry.file_terms else ''}\n{entry.lead}")


_codes = lru_cache(_CACHED_TEXTS)(find_codes)
