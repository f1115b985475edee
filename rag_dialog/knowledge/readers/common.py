"""What every reader needs: text from bytes, ids, and reports of what was left out."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote

from rag_dialog.knowledge.sections import PATH_SEPARATOR
from rag_dialog.textfiles import decode

_MOST_NAMED = 10
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in what was pasted from a terminal
_NO_ADDRESS = ("#", "javascript:", "data:", "vbscript:")

_losses: ContextVar[list[str]] = ContextVar("losses")


class Ids:
    """Ids are made of the document and the headings, so that they outlast edits elsewhere."""

    def __init__(self, document: str) -> None:
        self._document = document
        self._seen: Counter[str] = Counter()

    def take(self, headings: Sequence[str]) -> str:
        base = f"{self._document}#{PATH_SEPARATOR.join(headings)}" if headings else self._document
        unique = base
        while self._seen[unique]:
            self._seen[base] += 1
            unique = f"{base}#{self._seen[base]}"
        self._seen[unique] += 1
        return unique


def text_of(content: bytes, encoding: str | None) -> str:
    # No-break spaces would hide headings, and exports pad with NULs, which databases refuse.
    text = decode(content, encoding).replace("\xa0", " ").replace("\0", "")
    return _COLOUR_CODE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def some(things: Sequence[object]) -> str:
    """A list short enough for a message."""
    named = ", ".join(one_line(str(thing))[:60] for thing in things[:_MOST_NAMED])
    rest = len(things) - _MOST_NAMED
    return f"{named} and {rest} more" if rest > 0 else named


def link(label: str, address: str) -> str:
    """In Markdown. A label stays alone if it is the address, or if that leads to no other page."""
    address, core = "".join(address.strip().splitlines()), label.strip()
    same = core.rstrip("/") in (address.rstrip("/"), address.removeprefix("mailto:"))
    if same or not core or not address or address.lower().startswith(_NO_ADDRESS):
        return label
    target = "".join(quote(each) if each in "()<>|" or each.isspace() else each for each in address)
    words = one_line(core).replace("[", "(").replace("]", ")")
    return label.replace(core, f"[{words}]({target})", 1)


@contextmanager
def noting_losses() -> Iterator[list[str]]:
    """Gathers what `warn` is told meanwhile."""
    token = _losses.set(losses := list[str]())
    try:
        yield losses
    finally:
        _losses.reset(token)


def warn(logger: logging.Logger, document: str, loss: str, places: Sequence[object]) -> None:
    """Says which parts of a document were left out, if any."""
    if places:
        logger.warning("%s: %s: %s", document, loss, some(places))
        _losses.get([]).append(f"{loss}: {some(places)}")
