"""How much of a stored document's wording a file has."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.files import FoundFile, Listing, contents
from rag_dialog.knowledge.indexing.long_sections import in_parts
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.text.language import HAN

_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
_SECTIONS_COMPARED, _WORDS_COMPARED = 500, 50_000


class TextSimilarity:
    def __init__(self, listing: Listing, store: Store, encoding: str | None) -> None:
        self._store, self._encoding = store, encoding
        self._readers = lru_cache(1)(lambda file: dict(contents(listing.files[file], encoding)))

    def of(self, document: Document, found: FoundFile) -> float:
        """From 0 to 1: Dice's coefficient of their pairs of neighbouring words."""
        try:
            content = self._readers(found.file)[found]()
            read = read_sections(content, document.name, self._encoding or document.encoding)
            new = _word_pairs(in_parts(read)[:_SECTIONS_COMPARED])
        except (RagDialogError, KeyError):  # the sync says what is wrong with it
            return 0
        old = _word_pairs(self._store.first_sections(document.name, _SECTIONS_COMPARED))
        return 2 * len(old & new) / max(len(old) + len(new), 1)


def _word_pairs(sections: Iterable[Section]) -> set[tuple[str, str]]:
    texts = (text for section in sections for text in (*section.headings[-1:], section.text))
    words = (word[0].casefold() for text in texts for word in _WORD.finditer(text))
    return set(pairwise(["", *islice(words, _WORDS_COMPARED)]))
