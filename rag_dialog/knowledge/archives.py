"""Opens zip archives in memory, within limits."""

import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from rag_dialog.errors import RagDialogError
from rag_dialog.textfiles import decode

LARGEST_MEMBER_BYTES = 200 * 2**20
MOST_UNPACKED_BYTES = 2**30
MOST_MEMBERS = 20_000
DEEPEST_NESTING = 3
"""Archives in a chain, the outermost included."""

Member = tuple[str, Callable[[], bytes]]

_LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "icon\r"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DIRECTORY_ENTRY = b"PK\x01\x02"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_TOO_MANY = "it holds more than the limit of {:,} files; split it"


class _LimitError(RagDialogError):
    """Fails the outermost archive, whichever one inside it went past the limit."""


@dataclass
class _Tally:
    members: int = 0
    size: int = 0

    def add(self, entries: list[ZipInfo]) -> None:
        self.members += len(entries)
        # A larger member fails on its own, and is never unpacked.
        self.size += sum(e.file_size for e in entries if e.file_size <= LARGEST_MEMBER_BYTES)
        if self.members > MOST_MEMBERS:
            raise _LimitError(_TOO_MANY.format(MOST_MEMBERS))
        if self.size > MOST_UNPACKED_BYTES:
            raise _LimitError(
                f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 20} MB; split it"
            )


def is_ignored(name: str) -> bool:
    """Whether a file or folder of this name is hidden, or is left behind by some program."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def unpack(content: bytes, encoding: str | None = None) -> Iterator[Member]:
    """Each file's relative name, with a function that returns its bytes or says why it cannot.

    The limits are checked before the first file is given.
    """
    members = list(_members(content, encoding, _Tally(), depth=1))
    taken: Counter[str] = Counter()
    for name, read in members:
        path, unique = PurePosixPath(name), name
        while taken[unique]:
            taken[name] += 1
            unique = str(path.with_name(f"{path.stem} ({taken[name]}){path.suffix}"))
        taken[unique] += 1
        yield unique, read


def office_parts(content: bytes, suffix: str) -> dict[str, Callable[[], bytes]]:
    """The parts of an Office file by name, each with a function that returns its bytes."""
    if content.startswith(_COMPOUND_FILE):
        raise RagDialogError(
            f"it has a password or is in an older Office format; save it as {suffix} with none"
        )
    archive = _open(content, f"it is damaged or is not a {suffix} file; save it again as {suffix}")
    _Tally().add(archive.infolist())
    parts = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
    if sum(e.file_size for name, e in parts.items() if _is_markup(name)) > LARGEST_MEMBER_BYTES:
        raise RagDialogError(
            f"its text unpacks to more than the limit of {LARGEST_MEMBER_BYTES >> 20} MB; split it"
        )
    return {name: partial(_read, archive, entry) for name, entry in parts.items()}


def office_package(content: bytes, suffix: str) -> BytesIO:
    """An Office file with its pictures emptied, safe for a library that has no limits."""
    package = BytesIO()
    with ZipFile(package, "w") as copy:
        for name, read in office_parts(content, suffix).items():
            copy.writestr(name, read() if _is_markup(name) else b"")
    return package


def _is_markup(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels"))


def _members(content: bytes, encoding: str | None, tally: _Tally, depth: int) -> Iterator[Member]:
    if depth > DEEPEST_NESTING:
        raise _LimitError(
            f"its archives are nested past the limit of {DEEPEST_NESTING} deep; unpack it first"
        )
    archive = _open(content, "it is damaged or is not a zip archive; pack it again")
    entries = archive.infolist()
    tally.add(entries)
    for entry, spelled in zip(entries, _names(entries, encoding), strict=True):
        name = _clean(spelled)
        if not name or stat.S_IFMT(entry.external_attr >> 16) in (stat.S_IFDIR, stat.S_IFLNK):
            continue
        read = partial(_read, archive, entry)
        if not name.lower().endswith(".zip"):
            yield name, read
            continue
        try:
            for inner, read_inner in _members(read(), encoding, tally, depth + 1):
                yield f"{name}/{inner}", read_inner
        except _LimitError:
            raise
        except RagDialogError as error:
            yield name, partial(_refuse, str(error))


def _open(content: bytes, fault: str) -> ZipFile:
    # Listing millions of entries would itself take long. The margin is for stored Office files.
    if content.count(_DIRECTORY_ENTRY) > 20 * MOST_MEMBERS:
        raise _LimitError(_TOO_MANY.format(MOST_MEMBERS))
    try:
        return ZipFile(BytesIO(content))
    except Exception as error:  # zipfile lets errors of many types through
        raise RagDialogError(fault) from error


def _names(entries: list[ZipInfo], encoding: str | None) -> list[str]:
    """Names not flagged as UTF-8 are in the packer's code page, which zipfile takes for cp437."""
    unflagged = [e.orig_filename for e in entries if not e.flag_bits & _UTF8_NAME]
    foreign = [name for name in unflagged if not name.isascii() and not re.search("[\r\n]", name)]
    try:  # together, since one name is too short to tell its encoding
        text = decode("\n".join(foreign).encode("cp437"), encoding, legacy=("gb18030", "cp850"))
        decoded = dict(zip(foreign, text.split("\n"), strict=False))
    except RagDialogError:
        decoded = {}
    return [decoded.get(entry.orig_filename, entry.orig_filename) for entry in entries]


def _clean(name: str) -> str:
    """The relative name of a file, or nothing for a folder or what is ignored."""
    path = re.sub(r"^[A-Za-z]:/", "", name.replace("\\", "/"))
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    if path.endswith("/") or any(map(is_ignored, parts)):
        return ""
    return re.sub(r"[\x00-\x1f\x7f]", "_", "/".join(parts))


def _read(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise RagDialogError("it is encrypted; pack it again without a password")
    # zipfile cannot bound what bzip2 and LZMA unpack to.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise RagDialogError("its compression method is not supported; pack it again with Deflate")
    if entry.file_size > LARGEST_MEMBER_BYTES:
        raise RagDialogError(f"it is over the limit of {LARGEST_MEMBER_BYTES >> 20} MB; split it")
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # a bare read() outruns a false size
    except Exception as error:
        raise RagDialogError("its packed data is damaged; get a fresh copy") from error


def _refuse(cause: str) -> bytes:
    raise RagDialogError(cause)
