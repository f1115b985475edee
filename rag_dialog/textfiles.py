"""Reads text files as editors save them."""

from collections.abc import Iterator, Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import chardet

from rag_dialog.errors import RagDialogError, UsageError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def decode(
    content: bytes, encoding: str | None = None, *, legacy: Sequence[str] = ("gb18030", "cp1252")
) -> str:
    """The text, without a byte order mark and with `\\n` for every line end.

    Text that is not Unicode is in `encoding` if one is given, else in the likeliest of `legacy`.
    """
    found = chardet.detect(
        content,
        include_encodings=(*_UNICODE, *legacy),
        max_bytes=len(content) + 1,  # the only accent may be on the last line
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    try:
        text = content.decode(found if found in _UNICODE else encoding or found or "utf-8")
    except UnicodeError as error:
        raise RagDialogError(_not_text(encoding)) from error
    if found is None and "\0" in text:
        raise RagDialogError(_not_text(encoding))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_encoding(name: str) -> None:
    try:
        "a".encode(name).decode(name)
    except (LookupError, ValueError) as error:
        raise UsageError(
            f"'{name}' is not a text encoding. Give a name such as big5, shift_jis or cp1251."
        ) from error


def _not_text(encoding: str | None) -> str:
    expected = f" or {encoding}" if encoding else ", GB18030 or cp1252"
    return f"it is not text in UTF-8, UTF-16{expected}; save it as UTF-8 or name its --encoding"


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """The lines of a UTF-8 stream, each as soon as it arrives. Other bytes become U+FFFD."""
    return iter(TextIOWrapper(stream, encoding="utf-8-sig", errors="replace"))


def read_text_file(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except RagDialogError as error:
        raise UsageError(f"Cannot read {path}: {error}.") from error
