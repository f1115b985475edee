"""Finds the documents under the paths that a user gives, in folders and in zip archives."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.archives import is_ignored, unpack
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.readers import READERS
from rag_dialog.knowledge.readers.stylesheets import pack
from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.sql.urls import refuse_url

LARGEST_FILE_BYTES = 200 * 2**20
_ARCHIVE = ".zip"
_Read = Callable[[], bytes]
FILE_TYPES = ", ".join([*READERS, _ARCHIVE])

_SPHINX_BUILD = frozenset({"_static", "searchindex.js"})
# Copies of the pages and of source code, and lists of links. They would outnumber the pages.
_SPHINX_EXTRAS = re.compile(
    r"_sources|_modules|_static|_images|(?:genindex(?:-.+)?|py-modindex|search)(?:\.html)?"
)


class FoundFile(NamedTuple):
    """A file, or a member of an archive."""

    path: Path
    name: str
    """Its path from its source's parent."""
    source: Path
    file: Path
    """The archive that it is in, or else itself."""


@dataclass
class Listing:
    sources: list[Path]
    rules: Rules
    files: dict[Path, FoundFile] = field(default_factory=dict)
    """Those of a type that can be read, archives included."""
    skipped: list[str] = field(default_factory=list)
    closed: dict[Path, str] = field(default_factory=dict)
    """Folders that could not be listed, with the cause. What they held is not known to be gone."""
    links: list[Path] = field(default_factory=list)
    """To folders. They are not followed, since one can lead anywhere, or in a circle."""
    excluded: int = 0
    """The number of files and folders that a pattern kept out."""
    generated: set[Path] = field(default_factory=set)
    """The files and folders that were left out as a site generator's extras."""

    def leaves_out(self, path: Path) -> bool:
        return self.rules.excludes(path) or not self.generated.isdisjoint([path, *path.parents])


def list_files(paths: Sequence[str | Path], rules: Rules | None = None) -> Listing:
    """Refuses a path that is missing or holds no document, so that a slip empties no index."""
    listing = Listing([Path(path).expanduser().resolve() for path in paths], rules or Rules({}))
    for given, source in zip(paths, listing.sources, strict=True):
        if not str(given) or not source.exists():
            refuse_url(given)
            raise UsageError(f"There is no file or folder '{given}'.")
        if listing.rules.excludes(source, source.is_dir()):
            raise UsageError(
                f"'{given}' is excluded by a pattern of a folder above it. See `show`."
            )
        any_found, excluded = False, listing.excluded
        for file in _walk(source, listing) if source.is_dir() else [source]:
            name = printable(file.relative_to(source.parent).as_posix())
            if is_readable(name):
                listing.files.setdefault(file, FoundFile(file, name, source, file))
                any_found = True
            else:
                listing.skipped.append(name)
        if not any_found and listing.excluded == excluded:
            cause = listing.closed.get(source, f"the types that can be read are {FILE_TYPES}")
            raise UsageError(f"'{given}' holds no documents: {cause}.")
    return listing


def is_readable(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (*READERS, _ARCHIVE)


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE)


def contents(
    file: FoundFile, encoding: str | None
) -> Iterator[tuple[FoundFile, Callable[[], bytes]]]:
    """The file, or each of its members, with a function that gives its bytes."""
    if not is_archive(file.name):
        yield file, _styled(file.name, partial(_read_file, file.path), partial(_beside, file))
        return
    members = list(unpack(_read_file(file.path), encoding))
    if not any(is_readable(name) for name, _ in members):
        raise RagDialogError(f"it holds no documents; the types that can be read are {FILE_TYPES}")
    by_name = dict(members)
    for name, read in members:
        found = file._replace(path=file.path / name, name=f"{file.name}/{name}")
        yield found, _styled(name, read, partial(_fellow_member, by_name, name))


def _styled(name: str, read: _Read, fetch: Callable[[str], bytes | None]) -> _Read:
    """A web page comes with its style sheets, which may hide some of its text."""
    is_page = READERS.get(PurePosixPath(name).suffix.lower()) == "html"
    return (lambda: pack(read(), fetch)) if is_page else read


def _beside(page: FoundFile, address: str) -> bytes | None:
    top = page.source if page.source != page.path else page.path.parent
    path = Path(
        os.path.normpath((top if address[0] == "/" else page.path.parent) / address.lstrip("/"))
    )
    return _read_file(path) if path.is_relative_to(top) and os.path.isfile(path) else None  # noqa: PTH113


def _fellow_member(members: dict[str, _Read], page: str, address: str) -> bytes | None:
    name = posixpath.normpath(posixpath.join(posixpath.dirname(page), address)).lstrip("/")
    return members[name]() if name in members else None


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _read_file(path: Path) -> bytes:
    if printable(str(path)) != str(path):
        raise RagDialogError("its name is not valid Unicode; rename it")
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise RagDialogError(f"it is over the limit of {LARGEST_FILE_BYTES >> 20} MB; split it")
        if not path.is_file():
            raise RagDialogError("it is not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise RagDialogError(error.strerror) from error


def _walk(source: Path, listing: Listing) -> Iterator[Path]:
    def note(error: OSError) -> None:
        listing.closed[Path(error.filename)] = str(error.strerror)

    def kept(folder: str, names: list[str], are_folders: bool) -> list[str]:
        shown = sorted(name for name in names if not is_ignored(name))
        wanted = [n for n in shown if not listing.rules.excludes(Path(folder, n), are_folders)]
        listing.excluded += len(shown) - len(wanted)
        return wanted

    for folder, folders, names in os.walk(source, onerror=note):
        if _SPHINX_BUILD.issubset([*folders, *names]):
            for found in folders, names:
                extras = {*filter(_SPHINX_EXTRAS.fullmatch, found)}
                listing.generated.update(Path(folder, name) for name in extras)
                found[:] = [name for name in found if name not in extras]
        folders[:] = kept(folder, folders, are_folders=True)
        listing.links += [path for name in folders if (path := Path(folder, name)).is_symlink()]
        files = [name for name in names if not name.startswith(FILE_NAME)]
        yield from (Path(folder, name) for name in kept(folder, files, are_folders=False))
