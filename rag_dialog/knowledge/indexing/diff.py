"""Compares the files on disk with the documents of an index, by their digests."""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PurePosixPath

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.files import (
    FoundFile,
    Listing,
    contents,
    is_archive,
    is_readable,
    printable,
)
from rag_dialog.knowledge.indexing.illustrations import Illustrations, is_picture
from rag_dialog.knowledge.indexing.moves import find_moves
from rag_dialog.knowledge.indexing.reading import has_ocr
from rag_dialog.knowledge.readers import REVISION
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.urls import is_web

logger = logging.getLogger(__name__)


@dataclass
class FileDiff:
    present: dict[Path, Document] = field(default_factory=dict)
    """Each file that could be opened, as the index should know it."""
    stale: set[Path] = field(default_factory=set)
    """Those of them that must be read."""
    stale_files: set[Path] = field(default_factory=set)
    """The same, with an archive in place of its members."""
    link_resolvers: dict[Path, Callable[[str], str]] = field(default_factory=dict)
    """For those of them that are on the web, what makes their links absolute."""
    moves: dict[Path, Path] = field(default_factory=dict)
    """The source that takes each old one's place."""
    illustrations: set[Path] = field(default_factory=set)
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
    taken = {document.name for document in stored}
    stored = [document for document in stored if not is_web(document.path)]
    moves = diff.moves = find_moves(listing, digests, stored, store, encoding) if store else {}
    paths = {document: _present_path(document, moves) for document in stored}
    # A renamed source gives its documents new names, so that citations stay true.
    known = {
        path: document
        for document, path in paths.items()
        if (source := Path(document.source)).name == moves.get(source, source).name
    }

    for found, digest in digests.items():
        old = known.get(found.path)
        name = old.name if old else free_name(found.name, taken)
        chosen = encoding or (old.encoding if old else None)
        document = Document(name, str(found.path), str(found.source), digest, chosen)
        if publication := listing.rules.publication(found.path, found.file):
            document = document._replace(url=publication.url)
            diff.link_resolvers[found.path] = publication.resolve
        diff.present[found.path] = document
        if is_stale(old, document):
            diff.stale.add(found.path)
            diff.stale_files.add(found.file)

    names, sources = {each.name for each in diff.present.values()}, set(listing.sources)
    for document in (each for each in stored if each.name not in names):
        path = paths[document]
        above = {path, *path.parents}
        # A hidden file that was once given by name is not listed, and yet is there.
        unlisted = path not in diff.present and path.is_file()
        illustrates = path in diff.illustrations and document.source != document.path
        unwanted = illustrates or listing.leaves_out(path) or path in listing.rules.deleted_files
        if above & sources and (unwanted or not (above & unopened or unlisted)):
            diff.gone.append(document)
    for document, path in paths.items():
        if new := moves.get(old_source := Path(document.source)):
            if new.name == old_source.name:
                diff.moved.append(document._replace(path=str(path), source=str(new)))
            else:
                diff.renamed.setdefault(new, []).append(document.name)
    return diff


def is_stale(old: Document | None, new: Document) -> bool:
    """Whether reading it now could give other sections than the index has."""
    if old is None or (old.lacked_ocr and has_ocr()):
        return True
    was = old.digest, old.encoding, old.url, old.revision
    return was != (new.digest, new.encoding, new.url, REVISION)


def free_name(name: str, taken: set[str]) -> str:
    """A new document is numbered if its name is taken. Then this one is."""
    path = PurePosixPath(name)
    numbered = (str(path.with_stem(f"{path.stem} ({number})")) for number in count(2))
    taken.add(free := next(each for each in chain([name], numbered) if each not in taken))
    return free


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

    def take(found: FoundFile, read: Callable[[], bytes]) -> None:
        try:
            digests[found] = digest_of(content := read())
            if has_pictures:
                illustrations.note(found, content)
        except RagDialogError as error:
            fail(found, error)

    illustrations = Illustrations()
    has_pictures = any(is_picture(f.name) or is_archive(f.name) for f in listing.files.values())
    # Loose pictures come last, so that those which illustrate a page need not be opened.
    for file in sorted(listing.files.values(), key=lambda each: is_picture(each.name)):
        if is_picture(file.name) and illustrations.includes(file):
            diff.illustrations.add(file.path)
            continue
        try:
            members = list(contents(file, encoding))
        except RagDialogError as error:
            fail(file, error)
            continue
        for found, read in sorted(members, key=lambda each: is_picture(each[0].name)):
            if listing.rules.excludes(found.path) or found.path in listing.rules.deleted_files:
                continue
            if not is_readable(found.name):
                diff.skipped.append(found.name)
            elif not (is_picture(found.name) and illustrations.includes(found)):
                take(found, read)
    return digests, unopened


def _present_path(document: Document, moves: Mapping[Path, Path]) -> Path:
    path, source = Path(document.path), Path(document.source)
    return moves[source] / path.relative_to(source) if source in moves else path
