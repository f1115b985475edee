"""Compares the files on disk with the documents of an index, by their digests."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.files import FoundFile, Listing, contents, is_readable, printable
from rag_dialog.knowledge.indexing.moves import find_moves
from rag_dialog.knowledge.readers import REVISION
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document

logger = logging.getLogger(__name__)


@dataclass
class FileDiff:
    present: dict[Path, Document] = field(default_factory=dict)
    """Each file that could be opened, as the index should know it."""
    stale: set[Path] = field(default_factory=set)
    """Those of them that must be read."""
    stale_files: set[Path] = field(default_factory=set)
    """The same, with an archive in place of its members."""
    gone: list[Document] = field(default_factory=list)
    moved: list[Document] = field(default_factory=list)
    """The documents of sources that are now elsewhere, unchanged but for their place."""
    renamed: dict[Path, list[str]] = field(default_factory=dict)
    """The names of the documents that a source had under its former name."""
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def diff_files(
    listing: Listing, stored: Sequence[Document], store: Store | None, encoding: str | None
) -> FileDiff:
    diff = FileDiff(skipped=list(listing.skipped))
    diff.failed = {printable(str(folder)): cause for folder, cause in listing.closed.items()}
    for link in (each for each in listing.links if each.resolve() not in listing.sources):
        logger.warning("%s is a link to a folder. Give it as a source to have it read.", link)
    digests, unopened = _take_digests(listing, encoding, diff)
    moves = find_moves(listing, digests, stored, store, encoding) if store else {}
    paths = {document: _present_path(document, moves) for document in stored}
    # A renamed source gives its documents new names, so that citations stay true.
    known = {
        path: document
        for document, path in paths.items()
        if (source := Path(document.source)).name == moves.get(source, source).name
    }

    taken = {document.name for document in stored}
    for found, digest in digests.items():
        old = known.get(found.path)
        name = old.name if old else next(n for n in _spellings(found.name) if n not in taken)
        taken.add(name)
        chosen = encoding or (old.encoding if old else None)
        diff.present[found.path] = Document(
            name, str(found.path), str(found.source), digest, chosen
        )
        if old is None or (old.digest, old.encoding, old.revision) != (digest, chosen, REVISION):
            diff.stale.add(found.path)
            diff.stale_files.add(found.file)

    names, sources = {each.name for each in diff.present.values()}, set(listing.sources)
    for document in (each for each in stored if each.name not in names):
        path = paths[document]
        above = {path, *path.parents}
        # A hidden file that was once given by name is not listed, and yet is there.
        unlisted = path not in diff.present and path.is_file()
        if above & sources and not above & unopened and not unlisted:
            diff.gone.append(document)
    for document, path in paths.items():
        if new := moves.get(old_source := Path(document.source)):
            if new.name == old_source.name:
                diff.moved.append(document._replace(path=str(path), source=str(new)))
            else:
                diff.renamed.setdefault(new, []).append(document.name)
    return diff


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _take_digests(
    listing: Listing, encoding: str | None, diff: FileDiff
) -> tuple[dict[FoundFile, str], set[Path]]:
    """Also gives the files, archives and folders that could not be opened."""
    digests, unopened = {}, set(listing.closed)

    def fail(found: FoundFile, error: RagDialogError) -> None:
        diff.failed[found.name] = str(error)
        unopened.add(found.path)

    for file in listing.files.values():
        try:
            for found, read in contents(file, encoding):
                try:
                    if is_readable(found.name):
                        digests[found] = digest_of(read())
                    else:
                        diff.skipped.append(found.name)
                except RagDialogError as error:
                    fail(found, error)
        except RagDialogError as error:
            fail(file, error)
    return digests, unopened


def _present_path(document: Document, moves: Mapping[Path, Path]) -> Path:
    path, source = Path(document.path), Path(document.source)
    return moves[source] / path.relative_to(source) if source in moves else path


def _spellings(name: str) -> Iterator[str]:
    """A new file is numbered if its name is taken."""
    path = PurePosixPath(name)
    yield name
    yield from (str(path.with_stem(f"{path.stem} ({number})")) for number in count(2))
