"""Makes "and the Aero 200?" the last question again, about another page, row or code."""

from collections.abc import Set

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.names import in_named_files, is_capitalised, names_of, row_names, telling
from rag_dialog.text.clauses import is_question
from rag_dialog.text.codes import find_codes
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import find_worded, terms

_LONGEST = 60  # characters
_PAGES_TRIED = 12
_ALIKE = 0.5  # a cosine


def complete(message: str, history: History, view: View) -> str | None:
    """The message itself, unless all that it says is a name. None if that changes the subject."""
    if not history.memories or len(message) > _LONGEST:
        return message
    if not cue("ellipsis.lead").search(fold(message)):
        return message
    last, padding = history.memories[-1], word_set("ellipsis.padding")
    words = [
        e for e in find_worded(message) if e.value and fold(message[e.start : e.end]) not in padding
    ]
    if not words or (before := view.find(last.focus[0].section)) is None:
        return message
    name = message[words[0].start : words[-1].end]
    bare = cue("ellipsis.lead").findall(fold(message)) == ["?"]
    if is_question(fold(message).replace("?", "") if bare else name):  # it asks its own thing
        return message
    if (codes := find_codes(name)) and codes[0][:2] == (0, len(name)):
        for old in find_codes(last.message):
            if old.series == codes[0].series:
                return last.message[: old.start] + name + last.message[old.end :]
    replaced = _replaced(message, words, before, view)
    if replaced is None:
        return None
    return _in_place_of(last.message, replaced, name) if replaced else message


def _replaced(message: str, words: list[Span], before: Entry, view: View) -> Set[str] | None:
    """The terms of the name that it stands in for, if it is one. None for an unlike page's."""
    said = telling(terms(message[words[0].start : words[-1].end]))
    keywords, rows = KeywordQuery(view, dict.fromkeys(said, 1.0)), row_names(before.section.text)
    if said and any(said <= row for row in rows):
        return frozenset().union(*rows)
    old = names_of(before)
    for entry in view.entries([*in_named_files(view, said), *keywords.best(_PAGES_TRIED)]):
        own = [
            new for name in (entry.title_terms, entry.file_terms) if (new := telling(name) - old)
        ]
        if said <= names_of(entry) and any(2 * len(new & said) > len(new) for new in own):
            return old - (names_of(entry) - said) if _are_alike(before, entry, view) else None
    unknown = {
        term for term, known in zip(keywords.terms, keywords.known, strict=True) if not known
    }
    named = any(e.value in unknown and is_capitalised(message, e.start, e.end) for e in words)
    return old.union(*rows) if unknown and (named or said & old) else set()


def _are_alike(before: Entry, other: Entry, view: View) -> bool:
    """As two products are. "And the warranty?" after a question on parcels is a new one."""
    theirs = view.entries(view.topic_around(other, _PAGES_TRIED))
    parallel = before.subheading and any(each.subheading == before.subheading for each in theirs)
    close = max((each.centre @ before.centre for each in theirs), default=0) >= _ALIKE
    return bool(parallel or close or names_of(before) & names_of(other))


def _in_place_of(question: str, old: Set[str], name: str) -> str:
    """One that did not name its subject is given it."""
    gone = [each for each in find_worded(question) if each.value in old]
    for each in reversed(gone):
        question = question[: each.start] + name * (each is gone[0]) + question[each.end :]
    return " ".join((question if gone else f"{name} {question}").split())
