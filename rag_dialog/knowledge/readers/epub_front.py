"""Finds the prose on a book's cover or contents page, such as its summary and its edition."""

from collections.abc import Set
from typing import Any

from rag_dialog.knowledge.readers.boilerplate import HEADINGS, words_of
from rag_dialog.text.language import count_words

WEB = ("http://", "https://", "mailto:", "tel:")

_LINES = ("li", "p", "dt", "dd", "tr", *HEADINGS)
_LONGEST_NUMBER = 20  # characters beside an entry's link, as in "Chapter 12 ... 140"
_FEWEST_WORDS = 4


def keep_prose(part: Any, titles: Set[str]) -> None:
    """Takes out pictures and the entries of the contents, which have these titles or are links."""
    links = [a for a in part.iter("a") if a.get("href") and not a.get("href").startswith(WEB)]
    lines = dict.fromkeys(next(link.iterancestors(*_LINES), link) for link in links)
    gone = [line for line in lines if _is_an_entry(line)]
    gone += [line for line in part.iter("li", "p", "dt", "tr") if words_of(line) in titles]
    for element in (*gone, *part.xpath(".//nav | .//svg | .//*[@src]")):
        element.clear(keep_tail=True)
        element.tag = "span"
    prose = " ".join(part.xpath(f".//text()[not(ancestor::{' or ancestor::'.join(HEADINGS)})]"))
    if count_words(prose) < _FEWEST_WORDS:
        part.clear(keep_tail=True)


def _is_an_entry(line: Any) -> bool:
    linked = sum(len(words_of(link)) for link in line.iter("a"))
    return len(words_of(line)) - linked < max(linked, _LONGEST_NUMBER)
