"""Keeps a model's reasoning out of its words."""

import re
from collections.abc import Iterable, Iterator

_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_TAGS = ("<thinking>", "</thinking>", "<think>", "</think>")


def without_thinking(chunks: Iterable[str]) -> Iterator[str]:
    """A tag may be split across chunks. Reasoning that is never closed is dropped."""
    held, thinking = "", False
    for chunk in chunks:
        held += chunk
        while tag := _TAG.search(held):
            if not thinking and not tag[1]:
                yield held[: tag.start()]
            held, thinking = held[tag.end() :], not tag[1]
        start = held.rfind("<")
        if start < 0 or not any(tag.startswith(held[start:].lower()) for tag in _TAGS):
            start = len(held)
        if not thinking:
            yield held[:start]
        held = held[start:]
    if not thinking:
        yield held


def trimmed(chunks: Iterable[str]) -> Iterator[str]:
    """As `str.strip` would leave their sum, and with no empty chunk."""
    space, begun = "", False
    for chunk in chunks:
        text = space + chunk if begun else chunk.lstrip()
        words = text.rstrip()
        space = text[len(words) :]
        if words:
            begun = True
            yield words
