"""What pages and rows are called: their titles, their files' names and their first cells."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from weakref import WeakKeyDictionary

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import is_a_table, name_in_words
from rag_dialog.knowledge.view import View
from rag_dialog.text.terms import tag_chinese, terms

_MOST_NAMESAKES = 3  # a word that more files are named by names none
_MOST_SECTIONS = 40
PROPER_NOUNS = "nr", "ns", "nt", "nz"

_by_view: WeakKeyDictionary[View, dict[str, list[str]]] = WeakKeyDictionary()


def telling(found: Iterable[str]) -> frozenset[str]:
    """One Chinese character names nothing."""
    return frozenset(term for term in found if len(term) > 1 or term.isascii())


@lru_cache(1024)
def name_terms(text: str) -> frozenset[str]:
    return telling(terms(text))


def names_of(entry: Entry) -> frozenset[str]:
    return telling(entry.title_terms | entry.file_terms)


@lru_cache(256)
def row_names(text: str) -> list[frozenset[str]]:
    rows = (line for line in text.splitlines() if line.startswith("|"))
    return [name for row in rows if (name := telling(terms(row.split("|")[1])))]


def in_named_files(view: View, said: Iterable[str]) -> list[int]:
    """The keys of the first sections of the files that these terms name."""
    named = (_files(view).get(term, ()) for term in said)
    files = dict.fromkeys(file for some in named if len(some) <= _MOST_NAMESAKES for file in some)
    return [key for file in files for key in view.document_keys(file)][:_MOST_SECTIONS]


def is_capitalised(message: str, start: int, end: int) -> bool:
    """Within a sentence, as a name is. In Chinese, whether it is tagged as one."""
    word, before = message[start:end], message[:start].rstrip()
    if not word.isascii():
        return tag_chinese(word)[0][1] in PROPER_NOUNS
    return word[0].isupper() and bool(before) and before[-1] not in ".!?" and not message.isupper()


def _files(view: View) -> dict[str, list[str]]:
    if (files := _by_view.get(view)) is None:
        files = _by_view[view] = _by_term(tuple(view.document_names()))
    return files


@lru_cache(4)
def _by_term(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Each write makes a new view, and few change the names."""
    files = defaultdict(list)
    for name in names:
        for term in () if is_a_table(name) else telling(terms(name_in_words(name))):
            files[term].append(name)
    return files
