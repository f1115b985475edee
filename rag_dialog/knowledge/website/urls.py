"""Spells each URL one way, and tells which belong to a site."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, unquote_to_bytes, urljoin, urlsplit

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.readers import READERS

LONGEST_URL = 2000
PAGE_SUFFIXES = ".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp"

_INDEX_PAGE = re.compile(r"/(?:index|default)\.(?:x?html?|php|aspx?|jsp)$", re.IGNORECASE)
_TRACKING = "utm_.*|fbclid|gclid|highlight"
_SECRET = r"(?:.*[_-])?(?:token|secret|password|passwd|sig|signature|auth)|api[_-]?key|x-amz-.*"
_SESSION = "phpsessid|jsessionid|session_?id"
_DROPPED_PARAMETER = re.compile(f"(?:{_TRACKING}|{_SECRET}|{_SESSION})(?:=|$)", re.IGNORECASE)
_HIDDEN_PARENT = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")


def is_web(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def normalise(reference: str, base: str = "") -> str | None:
    """Absolute, in ASCII, and without credentials, tracking or fragment. None if it is not HTTP."""
    import httpx  # it is slow to import, and a bot on folders has no use for it

    try:
        url = httpx.URL(urljoin(base, reference.strip()))
        raw_path, _, raw_query = url.raw_path.decode().partition("?")
        host = url.netloc.decode()
    except (httpx.InvalidURL, ValueError):
        return None
    steps = re.sub(r"(?i);jsessionid=[^/]*", "", raw_path).split("/")
    path = "/".join(quote(unquote_to_bytes(step), safe="!$&'*+,;=:@") for step in steps)
    query = "&".join(p for p in raw_query.split("&") if p and not _DROPPED_PARAMETER.match(p))
    whole = f"{url.scheme}://{host}{path}{'?' * bool(query)}{query}"
    # A server may resolve an escaped "..", and so leave the prefix.
    unusable = _HIDDEN_PARENT.search(unquote(path)) or (url.port or 0) >= 2**16
    return whole if is_web(whole) and host and not unusable and len(whole) <= LONGEST_URL else None


def readable(url: str) -> str:
    """For people. Escapes stay where they are not those of printable UTF-8."""
    text = unquote(url)
    return text if text.isprintable() and "\ufffd" not in text else url


def address(url: str) -> str:
    """What the spellings of one page share: no scheme, index.html or final slash."""
    parts = urlsplit(url)
    path = _INDEX_PAGE.sub("", parts.path).rstrip("/")
    return f"{parts.netloc}{path}/{'?' * bool(parts.query)}{parts.query}"


def suffix_of(url: str) -> str:
    return PurePosixPath(urlsplit(url).path.rpartition("/")[2]).suffix.lower()


def document_name(url: str, suffix: str) -> str:
    """The host and path, ending in the suffix that chooses its reader."""
    name = readable(url).partition("://")[2]
    if name.endswith("/"):
        return f"{name}index{suffix}"
    return (
        name
        if READERS.get(PurePosixPath(name).suffix.lower()) == READERS[suffix]
        else name + suffix
    )


@dataclass(frozen=True)
class Site:
    start: str
    prefix: str
    """The start's folder, or a lone document."""
    credentials: tuple[str, str] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def at(cls, given: str) -> "Site":
        if (start := normalise(given)) is None:  # it is not quoted, as it may hold a password
            raise UsageError("A website is named like https://docs.example.org/guide/.")
        place, suffix, url = start.partition("?")[0], suffix_of(start), urlsplit(given.strip())
        if suffix in PAGE_SUFFIXES:
            prefix = urljoin(place, ".")
        else:
            prefix = place if suffix in READERS else f"{place.rstrip('/')}/"
        credentials = unquote(url.username or ""), unquote(url.password or "")
        return cls(start, prefix, credentials if any(credentials) else None)

    @property
    def name(self) -> str:
        return readable(self.start)

    def on_host(self, url: str | None) -> str | None:
        """The URL to ask for, if it has the site's host and port. HTTPS is never given up."""
        if url is None or urlsplit(url).netloc != urlsplit(self.start).netloc:
            return None
        return f"https:{url.partition(':')[2]}" if self.start.startswith("https:") else url

    def holds(self, url: str) -> bool:
        return address(url).startswith(address(self.prefix))
