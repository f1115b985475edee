"""What a host has beside its pages: robots.txt, sitemaps and style sheets."""

import logging
import posixpath
from collections import deque
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from lxml import etree
from protego import Protego

from rag_dialog.knowledge.website.cache import Cache, Resource, validators
from rag_dialog.knowledge.website.fetching import (
    AGENT,
    GONE,
    LONGEST_PAUSE_SECONDS,
    MOST_REDIRECTS,
    Fetcher,
    FetchError,
    gunzip,
    refusal,
)
from rag_dialog.knowledge.website.urls import Site, normalise, readable

logger = logging.getLogger(__name__)

MOST_SITEMAPS = 200

_ROBOTS_BYTES = 2**20  # RFC 9309 asks that at least 500 KiB be read
_GZIP = b"\x1f\x8b"


class Host:
    def __init__(self, site: Site, fetcher: Fetcher, cache: Cache) -> None:
        self._site, self._fetcher, self._cache = site, fetcher, cache
        self._robots: dict[str, Protego] = {}
        self._found: dict[str, str | None] = {}
        """Where each resource that this crawl asked for turned out to be."""
        self.unread_sitemaps: dict[str, str] = {}

    def allows(self, url: str) -> bool:
        """Raises `FetchError` if robots.txt is out of reach, which forbids everything."""
        return self._rules(url).can_fetch(url, AGENT)

    def style_sheet(self, url: str) -> bytes | None:
        """One that fails is taken to be as it last was."""
        try:
            return self._resource(url)
        except FetchError:
            self._found[url] = url
            return self._resource(url)

    def listed_pages(self) -> Iterator[str]:
        """What the sitemaps list, as URLs on this host."""
        site = self._site
        if not site.prefix.endswith("/"):
            return
        named = [normalise(each, site.start) for each in self._rules(site.start).sitemaps]
        pending = deque(self._here(url) for url in named if url)
        pending += [urljoin(site.prefix, each) for each in ("sitemap.xml", "/sitemap.xml")]
        read: set[str] = set()
        while pending:
            if (sitemap := pending.popleft()) in read:
                continue
            if len(read) == MOST_SITEMAPS:
                self.unread_sitemaps[sitemap] = f"it is past the limit of {MOST_SITEMAPS} sitemaps"
                return
            read.add(sitemap)
            try:
                if (body := self._resource(sitemap)) is None and sitemap.endswith("/sitemap.xml"):
                    pending.append(f"{sitemap}.gz")
                pages, sitemaps = _read_sitemap(body or b"", sitemap)
            except FetchError as error:
                self.unread_sitemaps[sitemap] = str(error)
                continue
            pending += self._rehosted(sitemaps, sitemap)
            yield from self._rehosted(pages, sitemap)

    def _rehosted(self, urls: list[str], sitemap: str) -> Iterator[str]:
        """A build that is served locally lists its public URLs, perhaps under another folder."""
        if own := list(filter(None, map(self._site.on_host, urls))):
            yield from own
            return
        paths = [urlsplit(url).path for url in urls]
        top = posixpath.commonprefix(paths).rpartition("/")[0]
        yield from map(self._here, urls)
        yield from (urljoin(sitemap, f".{path.removeprefix(top)}") for path in paths)

    def _here(self, url: str) -> str:
        own = urlsplit(self._site.start)
        moved = urlsplit(url)._replace(scheme=own.scheme, netloc=own.netloc)
        return self._site.on_host(url) or moved.geturl()

    def _rules(self, url: str) -> Protego:
        if (place := urljoin(url, "/robots.txt")) not in self._robots:
            try:
                body = self._resource(place, is_robots=True) or b""
            except FetchError as error:
                raise type(error)(f"its robots.txt cannot be read, as {error}") from error
            rules = Protego.parse(body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
            if (delay := rules.crawl_delay(AGENT) or 0) > LONGEST_PAUSE_SECONDS:
                raise FetchError(
                    f"its robots.txt asks for {delay:g} s between requests, and the limit is "
                    f"{LONGEST_PAUSE_SECONDS}; give the agent {AGENT} a shorter Crawl-delay"
                )
            self._robots[place], self._fetcher.delay = rules, max(delay, self._fetcher.delay)
        return self._robots[place]

    def _resource(self, url: str, is_robots: bool = False) -> bytes | None:
        if url not in self._found:
            self._found[url] = self._refresh(url, is_robots)
        cached = (place := self._found[url]) and self._cached(place)
        return cached.body if cached else None

    def _refresh(self, url: str, is_robots: bool) -> str | None:
        for _ in range(MOST_REDIRECTS + 1):
            if not (is_robots or self.allows(url)):
                return None
            old = self._cached(url)
            response = self._fetcher.get(url, old.validators if old else {})
            if response.status == 200:
                new = Resource(validators=validators(response.headers), body=response.body)
                self._cache.put(f"resource {url}", new)
            # Object stores answer 403 for what they never had, so only a known one can fail.
            if old and not is_robots and response.status >= 400 and response.status not in GONE:
                raise FetchError(refusal(response.status))
            if response.redirect is None:
                return url if response.status in (200, 304) else None
            if (target := self._site.on_host(response.redirect)) is None:
                if is_robots:
                    logger.warning("%s redirects to another host, so is not read.", readable(url))
                return None
            url = target
        return None

    def _cached(self, url: str) -> Resource | None:
        written = self._cache.get(f"resource {url}")
        return Resource.model_validate_json(written) if written else None


def _read_sitemap(body: bytes, url: str) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that it lists."""
    body = (gunzip(body) if body.startswith(_GZIP) else body).strip()
    if body.startswith(b"http"):
        lines = body.decode(errors="replace").splitlines()
        return list(filter(None, map(normalise, lines))), []
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    try:
        root = etree.fromstring(body, parser)
    except etree.XMLSyntaxError:
        return [], []

    def listed(kind: str) -> list[str]:
        places = () if root is None else root.iterfind(f"{{*}}{kind}/{{*}}loc")
        return list(filter(None, (normalise(each.text or "", url) for each in places)))

    return listed("url"), listed("sitemap")
