"""What a response is, where it leads, and whether it may be indexed."""

import codecs
import mimetypes
import re
from collections.abc import Iterable
from contextlib import suppress
from email.message import Message
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import httpx
import webencodings
from lxml import etree
from pydantic import Field

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.readers import READERS, REVISION
from rag_dialog.knowledge.readers.common import one_line, text_of
from rag_dialog.knowledge.website.cache import Cached, validators
from rag_dialog.knowledge.website.fetching import AGENT, Response
from rag_dialog.knowledge.website.urls import normalise, suffix_of

_OFFICE = "application/vnd.openxmlformats-officedocument"
_TYPES = {
    **dict.fromkeys(("text/html", "application/xhtml+xml"), ".html"),
    **dict.fromkeys(("text/markdown", "text/x-markdown"), ".md"),
    **dict.fromkeys(("application/pdf", "application/x-pdf"), ".pdf"),
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/epub+zip": ".epub",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
}
_DOCUMENTS = {suffix for suffix, reader in READERS.items() if reader not in ("pictures", "records")}
_ASSET = re.compile(r"(?:image|audio|video|font)/|.*(?:script|css|json|zip|x-tar|wasm)$")
_GENERATED = re.compile(
    r"/(?:_sources|_modules|_static|_images)/"
    r"|/(?:genindex(?:-[^/]+)?|py-modindex)(?:\.html|/|/index\.html)$"
    r"|/(?:404\.html|llms(?:-full)?\.txt)$"
)
_SEARCH_PAGE = re.compile(r"/search(?:\.html|/|/index\.html)?$")
# Some themes have the list of results on every page, in a dialog.
_SEARCH_RESULTS = (
    "//*[@id='search-results' or @id='mkdocs-search-results']"
    "[not(ancestor::*[contains(@class, 'modal') or @role='dialog'])]"
)
_FILE_LISTINGS = "Index of /", "Directory listing for /"  # Apache's and nginx's, and Python's
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_LONGEST_REDIRECT_SECONDS = 10  # a later refresh is a time-out, and its page has content
_DIRECTIVES_WITH_VALUES = "max-", "unavailable_after"


class Page(Cached):
    revision: int = REVISION
    suffix: str = ""
    """That of the type to read it as. It has none if it is not to be indexed."""
    encoding: str | None = None
    digest: str = ""
    """Of its bytes, with its style sheets."""
    text_digest: str = ""
    """Equal for copies, though their markup differs."""
    title: str = ""
    base: str = ""
    """What its links are relative to."""
    canonical: str | None = None
    redirect: str | None = None
    links: list[str] = Field(default_factory=list)
    style_sheets: dict[str, str] = Field(default_factory=dict)
    """The digest of each."""


def is_worth_fetching(url: str) -> bool:
    """Not an asset, nor one of the indexes and copies that site generators add."""
    path = urlsplit(url).path
    kind = mimetypes.types_map.get(suffix_of(url), "")
    is_asset = suffix_of(url) not in _DOCUMENTS and _ASSET.match(kind)
    return not is_asset and not _GENERATED.search(path)


def type_of(url: str, headers: httpx.Headers) -> str:
    """The suffix of its type, if that is a document's. A name decides where the type is vague."""
    message = Message()
    message["Content-Disposition"] = headers.get("Content-Disposition", "")
    named = PurePosixPath(message.get_filename("")).suffix.lower() or suffix_of(url)
    kind = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind in _TYPES and (kind, named) != ("application/vnd.ms-excel", ".csv"):  # as Windows says
        return _TYPES[kind]
    if named in _DOCUMENTS and not kind.startswith("image/"):
        return named
    return "" if named else {"text/plain": ".txt", "": ".html"}.get(kind, "")


def describe(url: str, response: Response) -> Page:
    page = Page(
        validators=validators(response.headers),
        suffix=type_of(url, response.headers),
        encoding=_codec(response.charset),
        text_digest=sha256(response.body).hexdigest(),
        base=url,
    )
    directives = _header_directives(response.headers.get_list("X-Robots-Tag"))
    if READERS.get(page.suffix) == "html" and (root := _parse(response.body, page)) is not None:
        directives |= _read_markup(root, url, page)
    if directives & {"nofollow", "none"}:
        page.links = []
    if directives & {"noindex", "none"} or page.redirect:
        page.suffix = ""
    return page


def _codec(charset: str | None) -> str | None:
    """As browsers take it: "iso-8859-1" is cp1252, and "gb2312" is GB18030."""
    if known := webencodings.lookup(charset or ""):
        with suppress(LookupError):
            return codecs.lookup(known.codec_info.name).name.replace("gbk", "gb18030")
    return None


def _parse(body: bytes, page: Page) -> Any:
    try:
        text = text_of(body, page.encoding)
    except RagDialogError:  # its reader says so, and its links are ASCII more often than not
        text = body.decode(errors="replace")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    return etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", text).encode(), parser)


def _read_markup(root: Any, url: str, page: Page) -> set[str]:
    """Fills in the page, and gives its directives for robots."""
    directives = set()
    for reference in root.xpath("//base/@href")[:1]:
        page.base = normalise(reference, url) or url
    for meta in root.iter("meta"):
        content = meta.get("content", "")
        if meta.get("name", "").lower() in ("robots", AGENT):
            directives |= set(re.split(r"[\s,;]+", content.lower()))
        refresh = meta.get("http-equiv", "").lower() == "refresh" and _REFRESH.match(content)
        # One within <noscript> only sends browsers without scripts to an apology.
        if refresh and int(refresh[1]) <= _LONGEST_REDIRECT_SECONDS and _is_for_all(meta):
            target = normalise(refresh[2], page.base)
            page.redirect = None if target == url else target
    references = set(root.xpath("//frame/@src | //iframe/@src"))
    for element in root.iterfind(".//*[@href]"):
        relations = set(element.get("rel", "").lower().split())
        if element.tag == "link" and "canonical" in relations:
            page.canonical = normalise(element.get("href"), page.base)
        elif element.tag in ("a", "area") or relations & {"next", "prev"}:
            references.add(element.get("href").partition("#")[0])
    page.links = sorted({link for each in references if (link := normalise(each, page.base))})
    if _SEARCH_PAGE.search(urlsplit(url).path) and root.xpath(_SEARCH_RESULTS):
        directives.add("none")
    page.title = one_line(root.findtext(".//title") or "")[:200]
    if page.title.startswith(_FILE_LISTINGS):
        directives.add("noindex")
    etree.strip_elements(root, "script", "style", with_tail=False)
    page.text_digest = sha256(one_line(" ".join(root.itertext())).encode()).hexdigest()
    return directives


def _is_for_all(meta: Any) -> bool:
    return next(meta.iterancestors("noscript"), None) is None


def _header_directives(headers: Iterable[str]) -> set[str]:
    """A header's directives may follow the name of the only robot that they are for."""
    directives = set()
    for header in headers:
        agent = AGENT
        for part in header.lower().split(","):
            name, colon, rest = (each.strip() for each in part.partition(":"))
            if colon and " " not in name and not name.startswith(_DIRECTIVES_WITH_VALUES):
                agent, part = name, rest
            if agent == AGENT:
                directives.update(part.split())
    return directives
