"""Turns a file's bytes into sections."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import PurePath

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.sections import Section

Reader = Callable[[bytes, str, str | None], list[Section]]

READERS: Mapping[str, str] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    ".rst": "restructured",
    ".txt": "plain",
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".epub": "epub",
    ".docx": "word",
    ".pptx": "slides",
    ".pdf": "pdf",
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"), "pictures"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "records"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbooks"),
}
"""The module whose `read` takes each suffix. It and its library are imported on first use."""

REVISION = 4
"""Raised whenever a file would give other sections, so that the next sync reads it again."""

_MAY_BE_EMPTY = {".md", ".markdown", ".mdx", ".rst", ".txt", ".jsonl", ".ndjson"}


def read_sections(content: bytes, document: str, encoding: str | None = None) -> list[Section]:
    """Raises a `RagDialogError` whose message completes "Cannot read NAME: "."""
    suffix = PurePath(document).suffix.lower()
    if suffix not in READERS:
        raise RagDialogError(f"its type is not supported; save it as one of {', '.join(READERS)}")
    if not content and suffix not in _MAY_BE_EMPTY:
        raise RagDialogError("it is empty; save it again or remove it")
    read: Reader = import_module(f"{__name__}.{READERS[suffix]}").read
    try:
        return read(content, document, encoding)
    except RagDialogError:
        raise
    except RecursionError as error:
        raise RagDialogError("it is nested too deeply; save it in a simpler form") from error
    except MemoryError as error:
        raise RagDialogError("it does not fit in memory; split it") from error
    except Exception as error:  # parsers raise errors of every type on a damaged file
        raise RagDialogError(
            f"it is damaged or is not a {suffix} file ({type(error).__name__}); "
            f"save it again as {suffix}"
        ) from error
