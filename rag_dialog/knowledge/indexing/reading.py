"""Reads a document as an index needs it: in parts, with its URLs and with what was left out."""

import logging
from collections.abc import Callable

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.links import with_urls
from rag_dialog.knowledge.indexing.long_sections import in_parts
from rag_dialog.knowledge.readers import read_sections
from rag_dialog.knowledge.readers.common import noting_losses, warn
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.urls import is_web

logger = logging.getLogger(__name__)

_NO_TEXT = "it holds no text"


def read_document(
    document: Document, content: bytes, resolve: Callable[[str], str] | None = None
) -> tuple[Document, list[Section]]:
    """Raises a `RagDialogError` whose message completes "Cannot read NAME: "."""
    with noting_losses() as losses:
        try:
            sections = in_parts(read_sections(content, document.name, document.encoding))
        except RagDialogError as error:
            # Most sites have such a page, which is nothing for their owner to mend.
            if not (is_web(document.path) and str(error).startswith(_NO_TEXT)):
                raise
            sections = []
            warn(logger, document.name, "found no text, and ran no scripts", ["the whole page"])
    lacked_ocr = bool(losses) and not has_ocr()
    read = document._replace(losses=tuple(dict.fromkeys(losses)), lacked_ocr=lacked_ocr)
    return read, with_urls(sections, document.url, resolve) if resolve else sections


def has_ocr() -> bool:
    from rag_dialog.knowledge.readers import ocr  # its layout analysis is slow to import

    return ocr.is_available()
