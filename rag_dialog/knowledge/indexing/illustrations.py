"""Tells the pictures that illustrate a page from those that are documents, such as scans."""

import os
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path, PurePath
from urllib.parse import unquote

from rag_dialog.knowledge.indexing.files import FoundFile
from rag_dialog.knowledge.readers import READERS

_PAGES = "markdown", "restructured", "html"
_ASSET_FOLDER = re.compile(
    r"_?(?:static|assets?|images?|imgs?|icons?|logos?|figures?|media|public|screenshots?|themes?)"
    r"|.*[._](?:files|assets)",
    re.IGNORECASE,
)
_EMBEDDING = re.compile(
    r"!\[\[(?P<wiki>[^\]\n|]{1,500})"
    r"|!\[[^\]]{,500}\]\((?P<inline>[^\n]{1,500}?\.\w{3,4})(?=[)>?#\s])"
    r"|^ {,3}\[[^\]\n]{1,200}\]: *(?P<reference>\S{1,500})"
    r"|(?:\b(?:image|figure)::|\{(?:image|figure)\}) +(?P<directive>[^\n]{1,500})"
    r"|\b(?:src|srcset|poster|icon\" href|image|logo|from)[ =:{]{1,4}(?:\w{1,20}\()?"
    r"(?P<attribute>\"[^\"\n]{1,2000}|'[^'\n]{1,2000}|[^\s>]{1,500})"
    r"|\burl\((?P<style>[^)\n]{1,500})",
    re.MULTILINE | re.IGNORECASE,
)


def is_picture(name: str) -> bool:
    return _reader(name) == "pictures"


class Illustrations:
    """Is shown each page, and can then be asked about each picture."""

    def __init__(self) -> None:
        self._sites: set[Path] = set()
        self._embedded: set[Path] = set()
        self._endings: set[tuple[Path, tuple[str, ...]]] = set()
        """Of paths from a site's root, which may be any folder of the source."""

    def note(self, page: FoundFile, content: bytes) -> None:
        if _reader(page.name) not in _PAGES:
            return
        self._sites.add(page.source)
        for reference, anywhere in _references(content.decode(errors="replace")):
            self._embedded.add(Path(os.path.normpath(page.path.parent / reference)))
            if anywhere or reference.startswith(("/", "@", "~")):
                steps = tuple(re.sub(r"^[@~]\w*", "", reference).strip("/").split("/"))
                self._endings.add((page.source, steps))

    def includes(self, picture: FoundFile) -> bool:
        if picture.source not in self._sites:
            return False
        steps = picture.path.relative_to(picture.source).parts
        return (
            not self._embedded.isdisjoint([picture.path, picture.path.with_suffix(".*")])
            or any((picture.source, steps[n:]) in self._endings for n in range(len(steps)))
            or any(map(_ASSET_FOLDER.fullmatch, steps[:-1]))
        )


def _references(text: str) -> Iterator[tuple[str, bool]]:
    """Each address, and whether it is a wiki's name for a file in any folder."""
    for found in _EMBEDDING.finditer(text):
        written = unescape(found[found.lastgroup or 0]).strip("\"'<> \r").replace("\\", "/")
        for candidate in {written, *re.split(r"[\s,]+", written)}:  # a srcset lists several
            path = unquote(re.split("[?#]", candidate)[0])
            if is_picture(path) or path.endswith(".*"):
                yield path, found.lastgroup == "wiki"


def _reader(name: str) -> str | None:
    return READERS.get(PurePath(name).suffix.lower())
