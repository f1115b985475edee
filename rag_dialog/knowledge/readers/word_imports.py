"""Reads the web pages, texts and documents that a Word file holds whole, to merge on opening."""

from contextvars import ContextVar
from email import message_from_bytes, policy
from pathlib import PurePosixPath

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.readers.office import Part
from rag_dialog.knowledge.readers.outline import Block

_nested = ContextVar("nested", default=False)


def imported_blocks(chunk: Part, document: str) -> list[Block]:
    """Raises a `RagDialogError` if it is of another type, as RTF is."""
    if _nested.get():  # each level would multiply the limits of size
        raise RagDialogError("it is nested too deeply")
    content, suffix, encoding = chunk.read(), PurePosixPath(chunk.name).suffix, None
    if suffix in (".mht", ".mhtml"):
        page = message_from_bytes(content, policy=policy.default).get_body(("html",))
        if page and isinstance(payload := page.get_payload(decode=True), bytes):
            content, suffix, encoding = payload, ".html", page.get_content_charset()
    elif content.lstrip()[:1] == b"<":
        suffix = ".html"
    token = _nested.set(True)
    try:
        sections = read_sections(content, document + suffix, encoding)
    finally:
        _nested.reset(token)
    blocks, above = list[Block](), tuple[str, ...]()
    for section in sections:
        path = section.headings
        new = (at for at in range(len(path)) if path[: at + 1] != above[: at + 1])
        blocks += [*(Block(path[at], at + 1) for at in new), Block(section.text)]
        above = path
    return blocks
