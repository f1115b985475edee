"""Documents that come as bytes, and belong to no file."""

from pathlib import Path

from rag_dialog.errors import ConflictError, MissingError, RagDialogError, UsageError
from rag_dialog.knowledge.indexing.diff import digest_of
from rag_dialog.knowledge.indexing.plan import compare
from rag_dialog.knowledge.indexing.reading import read_document
from rag_dialog.knowledge.indexing.spool import DuplicateError, duplicate, spooling
from rag_dialog.knowledge.indexing.sync import carry_out
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.urls import is_web
from rag_dialog.models.encoder import Encoder
from rag_dialog.textfiles import check_encoding

LONGEST_NAME = 255
MOST_LINES = 2_000_000
"""Or tags. A parser keeps hundreds of bytes for each, however short it is."""


class Uploads:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        """Documents of the synced sources are left alone, since a sync would undo any change."""
        self._store, self._encoder = store, encoder

    def put(self, name: str, content: bytes, encoding: str | None) -> bool:
        """Adds or replaces a document in one transaction, and says whether it is new."""
        (document, sections), store = _read(name, content, encoding), self._store
        with store.indexing(), spooling() as spool:
            new = not self._holds(name)
            try:
                change = compare(document, sections, store, spool)
                for other, section_id in change.takes_from.items():
                    raise duplicate(section_id, other, name)
            except DuplicateError as error:
                raise ConflictError(str(error)) from error
            carry_out([[change]], spool, store, self._encoder, progress=False)
        return new

    def delete(self, name: str) -> None:
        with self._store.indexing():
            if not self._holds(name):
                raise MissingError("There is no document of that name.")
            with self._store.writing() as writes:
                writes.remove_document(name)
            self._store.save_derived()

    def _holds(self, name: str) -> bool:
        held = self._store.document(name)
        if held and any(_comes_from(held, source) for source in list(self._store.synced)):
            raise ConflictError(
                f"'{name}' is read from its file each time that the bot starts, which would undo "
                "this. Change or remove that file, or serve the index alone with --index."
            )
        return held is not None


def _comes_from(document: Document, source: str | Path) -> bool:
    """The replica that started last may have the same source at another path."""
    if isinstance(source, str) or is_web(document.path):
        return document.source == source
    path = Path(document.path)
    return path.is_relative_to(source) or (
        Path(document.source).name == source.name
        and (source / path.relative_to(document.source)).exists()
    )


def check_name(name: str) -> None:
    steps = {step.strip() for step in name.split("/")}
    if (
        len(name) > LONGEST_NAME
        or steps & {"", ".", ".."}
        or not name.isprintable()
        or "\\" in name
    ):
        raise UsageError(
            f"A document's name is like guides/hours.md, in up to {LONGEST_NAME} characters. "
            "It is no path on the server."
        )


def _read(name: str, content: bytes, encoding: str | None) -> tuple[Document, list[Section]]:
    check_name(name)
    if name.lower().endswith(".zip"):
        raise UsageError("An archive is several documents. Send each of its files by itself.")
    if max(map(content.count, (b"\n", b"\r", b"<"))) > MOST_LINES:
        raise UsageError(f"{name} has over {MOST_LINES:,} lines or tags. Send it in parts.")
    if encoding is not None:
        check_encoding(encoding)
    try:
        document = Document(name, "", "", digest_of(content), encoding)
        document, sections = read_document(document, content)
    except RagDialogError as error:
        raise UsageError(f"Cannot read {name}: {error}.") from error
    if not sections:
        raise UsageError(f"There is no text in {name}.")
    return document, sections
