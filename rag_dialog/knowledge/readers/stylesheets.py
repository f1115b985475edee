"""Packs a page with the style sheets that it links to, so that one digest covers them all."""

import json
import posixpath
import re
from collections.abc import Callable
from html import unescape
from urllib.parse import unquote

MOST_STYLESHEETS = 50

_SEPARATOR = b"\0style sheets\0"
_REFERENCE = re.compile(
    r"""(?:<link\s[^<>]{,500}?href\s*=|@import(?:\s*url\()?)\s*["']?([^"'<>?#\n]{1,500}\.css)\b""",
    re.IGNORECASE,
)


def resolve(base: str, reference: str) -> str:
    """The address, from the page, of what the page or the sheet at `base` refers to."""
    path = unquote(re.split("[?#]", reference.strip())[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), path))


def pack(page: bytes, fetch: Callable[[str], bytes | None]) -> bytes:
    """`fetch` gives the file at an address, if it lies with the page."""
    sheets: dict[str, str] = {}
    pending = [("", page.decode(errors="replace"))]
    while pending:
        base, text = pending.pop()
        for address in dict.fromkeys(resolve(base, unescape(r)) for r in _REFERENCE.findall(text)):
            if address not in sheets and len(sheets) < MOST_STYLESHEETS and (css := fetch(address)):
                sheets[address] = css.decode("utf-8-sig", "replace")
                pending.append((address, sheets[address]))
    return page + _SEPARATOR + json.dumps(sheets).encode() if sheets else page


def unpack(content: bytes) -> tuple[bytes, dict[str, str]]:
    page, separator, sheets = content.rpartition(_SEPARATOR)
    return (page, json.loads(sheets)) if separator else (content, {})
