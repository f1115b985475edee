"""Finds, by the keyword index, the documents that may have a provision, and their numbering."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import is_a_table
from rag_dialog.knowledge.view import View
from rag_dialog.text.language import Language
from rag_dialog.text.provision_tree import Provision, find_provisions
from rag_dialog.text.provisions import Reference, spellings
from rag_dialog.text.terms import terms

_MOST_DOCUMENTS = 12
_CACHED_DOCUMENTS = 64


class Numbered(NamedTuple):
    document: str
    keys: list[int]
    """Of its sections, in order."""
    provisions: list[Provision]


_by_view: WeakKeyDictionary[View, dict[str, Numbered]] = WeakKeyDictionary()


def sections_with(view: View, reference: Reference, language: Language, k: int) -> list[Entry]:
    """The `k` best for each way of writing its number."""
    written = (each for label in reference.labels for each in spellings(label, language == "zh"))
    queries = (KeywordQuery(view, dict.fromkeys(terms(e), 1.0)) for e in dict.fromkeys(written))
    return view.entries(dict.fromkeys(key for q in queries if q.terms for key in q.best(k)))


def likeliest_documents(found: Iterable[Entry], reference: Reference) -> list[str]:
    """Those in which any line has a number, and first where it is this one."""
    tops = {label.number[0] for label in reference.labels}
    wanted = {label.number for label in reference.labels}
    ranks: dict[str, tuple[bool, bool, bool]] = {}
    for section in (entry.section for entry in found if not is_a_table(entry.section.document)):
        for each in _within(section.headings, section.text):
            marked = not each.is_listed or each.depth is not None
            exact = each.number in wanted
            rank = exact and marked, exact or (each.number[0] in tops and marked), marked
            ranks[section.document] = max(rank, ranks.get(section.document, rank))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def numbering_of(view: View, documents: Iterable[str]) -> list[Numbered]:
    """Of the first few, if they have any. A provision may go on through several sections."""
    tried = [each for each in dict.fromkeys(documents) if not is_a_table(each)][:_MOST_DOCUMENTS]
    return [each for document in tried if (each := _numbered(view, document)).provisions]


def _numbered(view: View, document: str) -> Numbered:
    known = _by_view.setdefault(view, {})
    if (found := known.get(document)) is None:
        entries = view.entries(view.document_keys(document))
        provisions = find_provisions((e.section.headings, e.section.text) for e in entries)
        if len(known) >= _CACHED_DOCUMENTS:
            known.clear()
        found = known[document] = Numbered(document, [e.key for e in entries], provisions)
    return found


@lru_cache(1024)
def _within(headings: tuple[str, ...], text: str) -> list[Provision]:
    return find_provisions([(headings, text)])
