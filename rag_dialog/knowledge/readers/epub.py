"""Reads an EPUB book's chapters as web pages, in the order of its spine."""

import logging
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import unquote

from lxml import etree

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge import archives
from rag_dialog.knowledge.readers import stylesheets
from rag_dialog.knowledge.readers.boilerplate import HEADINGS, content_of, words_of
from rag_dialog.knowledge.readers.common import one_line, warn
from rag_dialog.knowledge.readers.epub_front import WEB, keep_prose
from rag_dialog.knowledge.readers.html import visible_page
from rag_dialog.knowledge.readers.html_blocks import blocks_of
from rag_dialog.knowledge.readers.html_widgets import by_id, place_notes
from rag_dialog.knowledge.readers.outline import TITLE, Block, build_sections, infer_headings
from rag_dialog.knowledge.readers.stylesheets import resolve
from rag_dialog.knowledge.sections import Section

logger = logging.getLogger(__name__)

_NOT_TEXT = {"landmarks", "page-list", "loi", "lot", "pagebreak"}
_FRONT = {"cover", "toc"}

_Files = Mapping[str, Callable[[], bytes]]


@dataclass(frozen=True)
class _Entry:
    """A line of the table of contents."""

    file: str
    fragment: str
    title: str
    depth: int


def read(content: bytes, document: str, encoding: str | None) -> list[Section]:
    if not content.startswith(b"PK"):
        raise RagDialogError("it is damaged or is not a .epub file; save it again as .epub")
    files = {name.lower(): load for name, load in archives.unpack(content)}
    # A book that was packed with its folder has everything one level down.
    container = next((name for name in files if name.endswith("meta-inf/container.xml")), None)
    if container is None:
        raise RagDialogError("it has no META-INF/container.xml; save it again as .epub")
    top = container.removesuffix("meta-inf/container.xml")
    path = _file(top, _xml(files, container).find(".//{*}rootfile").get("full-path"))
    package = _xml(files, path)
    names = _spine(package, path)
    _refuse_drm(files, top, names)
    warn(logger, document, "left out missing chapters", [n for n in names if n not in files])
    pages = {name: _page(files, name, encoding) for name in names if name in files}
    pages = {name: root for name, root in pages.items() if root is not None}
    entries = list(_contents(files, package, path))
    front, titles = _front_pages(package, path), {entry.title for entry in entries}
    for name, root in pages.items():
        marked = [e for e in root.xpath("//body | //body//*") if _FRONT & _types(e)]
        for part in root.xpath("//body") if name in front and len(pages) > 1 else marked:
            keep_prose(part, titles)
    ids = {name: by_id(root) for name, root in pages.items()}
    _add_titles(entries, pages, ids)
    for name, root in pages.items():
        place_notes(root, partial(_target, ids, name))
    blocks, pictured = [], []
    for name, root in pages.items():
        found = _chapter(root)
        blocks += found
        if all(b.level is not None for b in found) and root.xpath("//img | //*[@src]"):
            pictured.append(posixpath.basename(name))
    warn(logger, document, "left out pages that are only pictures", pictured)
    if title := one_line(package.findtext(".//{*}title") or ""):
        blocks = [b for b in blocks if b.level is None or one_line(b.text) != title]
    return build_sections([Block(title, TITLE), *infer_headings(blocks)], document)


def _file(base: str, address: str) -> str:
    """In lower case, since books that were made on Windows spell a name in several ways."""
    return resolve(base, address).lower() if address.partition("#")[0] else base


def _xml(files: _Files, name: str) -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    return etree.fromstring(files[name]().lstrip(), parser)


def _spine(package: Any, path: str) -> list[str]:
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    listed = (items.get(each.get("idref")) for each in package.iterfind(".//{*}itemref"))
    return list(dict.fromkeys(_file(path, e.get("href", "")) for e in listed if e is not None))


def _front_pages(package: Any, path: str) -> set[str]:
    """The cover and the table of contents."""
    named = [e for e in package.iterfind(".//{*}reference") if e.get("type") in _FRONT]
    named += [e for e in package.iterfind(".//{*}item") if "nav" in e.get("properties", "").split()]
    return {_file(path, address) for e in named if "#" not in (address := e.get("href", ""))}


def _types(element: Any) -> set[str]:
    return set(element.get("epub:type", "").split())


def _refuse_drm(files: _Files, top: str, names: list[str]) -> None:
    """Fonts are often scrambled in a book that anyone can read."""
    if (listing := f"{top}meta-inf/encryption.xml") in files:
        locked = _xml(files, listing).iterfind(".//{*}CipherReference")
        if {_file(top, each.get("URI", "")) for each in locked}.intersection(names):
            raise RagDialogError("it is locked with DRM; get a copy without DRM from its publisher")


def _page(files: _Files, name: str, encoding: str | None) -> Any:
    def fetch(address: str) -> bytes | None:
        return files.get(_file(name, address), lambda: None)()

    page = files[name]()
    if not name.endswith(("html", "htm", "xml", "svg")) and b"<" not in page[:10]:
        page = b"<img>"
    root = visible_page(*stylesheets.unpack(stylesheets.pack(page, fetch)), encoding)
    for element in () if root is None else root.xpath("//body | //body//*"):
        if _NOT_TEXT & _types(element) and (element.tag != "span" or len(words_of(element)) < 10):
            element.clear(keep_tail=True)
        elif element.tag in ("header", "footer", "aside"):
            element.tag = "div"  # a book has no banners
    return root


def _target(ids: Mapping[str, dict[str, Any]], name: str, address: str) -> Any:
    return ids.get(_file(name, address), {}).get(address.partition("#")[2])


def _contents(files: _Files, package: Any, path: str) -> Iterator[_Entry]:
    """From EPUB 3's navigation page, or else from EPUB 2's NCX file."""
    items = list(package.iterfind(".//{*}item"))
    lists = [item for item in items if "nav" in item.get("properties", "").split()]
    lists += [item for item in items if item.get("media-type") == "application/x-dtbncx+xml"]
    name = next((n for item in lists if (n := _file(path, item.get("href", ""))) in files), None)
    if name is None or (root := _xml(files, name)) is None:
        return
    navs = root.findall(".//{*}nav")
    navs = [nav for nav in navs if "toc" in " ".join(nav.values()).split()] or navs
    for point in (navs[0] if navs else root).iter("{*}li", "{*}navPoint"):
        link = point.find("{*}a" if navs else "{*}content")
        title = link if navs else point.find("{*}navLabel")
        if link is not None and title is not None:
            address = link.get("href") or link.get("src", "")
            depth = 1 + sum(1 for _ in point.iterancestors(point.tag))
            fragment = unquote(address.partition("#")[2])
            yield _Entry(_file(name, address), fragment, words_of(title), depth)


def _add_titles(
    entries: list[_Entry], pages: Mapping[str, Any], ids: Mapping[str, dict[str, Any]]
) -> None:
    """Puts an entry's title where it leads, unless a heading stands there."""
    depths: dict[Any, int] = {}
    untitled = []
    for entry in entries:
        body = pages[entry.file].find("body") if entry.file in pages else None
        place = ids.get(entry.file, {}).get(entry.fragment) if entry.fragment else body
        if place is None or not entry.title:
            continue
        first = place.xpath("(descendant::text() | following::text())[normalize-space()][1]")
        if not first:
            continue
        holder = first[0].getparent().getparent() if first[0].is_tail else first[0].getparent()
        block = [*holder.xpath("ancestor-or-self::*[self::p or self::div][1]"), holder][0]
        if heading := [e for e in (holder, *holder.iterancestors()) if e.tag in HEADINGS]:
            depths.setdefault(heading[0], entry.depth)
        else:
            untitled.append((entry, place, block))
    for root in pages.values():
        _demote(root, depths)
    levels = {depth: heading.tag for heading, depth in reversed(depths.items())}
    for entry, place, block in untitled:
        tag = levels.get(entry.depth, HEADINGS[min(entry.depth, len(HEADINGS)) - 1])
        if block.tag != "body" and words_of(block).casefold() == entry.title.casefold():
            block.tag = tag
            continue
        after = block.getnext()
        if after is not None and after.tag in HEADINGS and words_of(after) in entry.title:
            continue  # the chapter's number stands above its heading
        title = etree.Element(tag)
        title.text = entry.title
        if place.tag == "body":
            title.tail, place.text = place.text, None
            place.insert(0, title)
        else:
            next(place.iterancestors("p"), place).addprevious(title)


def _demote(root: Any, depths: Mapping[Any, int]) -> None:
    """A chapter and its sections may all have an h1, so the table of contents ranks them."""
    steps = 0
    for heading in list(root.iter(*HEADINGS)):
        if heading in depths:
            steps = max(depths[heading] - int(heading.tag[1]), 0)
        heading.tag = f"h{min(int(heading.tag[1]) + steps, len(HEADINGS))}"


def _chapter(root: Any) -> list[Block]:
    """A place in a book has no address, so only links to the web are kept."""
    for link in root.iter("a"):
        if not link.get("href", "").startswith(WEB):
            link.attrib.pop("href", None)
    return [replace(block, anchor="") for block in blocks_of(content_of(root))]
