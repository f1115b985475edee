"""Visits what a site's sitemaps and links lead to, and keeps the downloads on disk."""

import re
from collections import Counter, deque
from collections.abc import Callable, Collection
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from rag_dialog.knowledge.readers import READERS, REVISION
from rag_dialog.knowledge.readers.stylesheets import pack
from rag_dialog.knowledge.website.cache import Cache
from rag_dialog.knowledge.website.errors import SiteDownError, SiteError
from rag_dialog.knowledge.website.fetching import (
    GONE,
    MOST_REDIRECTS,
    Fetcher,
    FetchError,
    ServerError,
    refusal,
)
from rag_dialog.knowledge.website.host import Host
from rag_dialog.knowledge.website.pages import Page, describe, is_worth_fetching, type_of
from rag_dialog.knowledge.website.urls import Site, address, normalise, readable

MOST_PAGES = 10_000
MOST_DOWNLOADED_BYTES = 2 * 2**30
MOST_FAILURES_IN_A_ROW = 20

_URLS_TO_A_PAGE = 10  # redirects, copies and broken links take requests too
_COPIES_FOLLOWED = 20  # a server that gives one page for every path would lead on for ever
_PAGES_OF_A_NOTICE = 5  # a login leads on to a form for a lost password, and the like


class Crawl:
    def __init__(
        self,
        site: Site,
        fetcher: Fetcher,
        cache: Cache,
        folder: Path,
        is_excluded: Callable[[str], bool],
        most_pages: int,
    ) -> None:
        self._site, self._fetcher, self._cache, self._folder = site, fetcher, cache, folder
        self._is_excluded, self._most_pages = is_excluded, most_pages
        self._host = Host(site, fetcher, cache)
        # Links, sitemaps and query strings in turn, so that a limit cuts off the least.
        self._queues: tuple[deque[tuple[str, int]], ...] = deque(), deque(), deque()
        self._seen: set[str] = set()
        self._copies: Counter[str] = Counter()
        self._distinct: set[str] = set()
        self._failures = 0
        self._blind = False
        """Whether something that may lead to further pages could not be read."""
        self._why_empty = "it leads to no page that may be indexed"
        self.pages: dict[str, Page] = {}
        """Those to index, copies included."""
        self.failed: dict[str, str] = {}
        self.gone: set[str] = set()
        """The URLs that turned out to be no document now."""
        self.stopped = ""
        """Why it ended before it had seen everything, if it did."""

    def run(self, former: Collection[str]) -> None:
        """`former` are the URLs of the documents that the index has from the site."""
        start = self._site.start
        try:
            if not self._host.allows(start):
                raise FetchError("its robots.txt forbids it; allow the agent rag-dialog there")
        except FetchError as error:
            raise self._site_error(error) from error
        self._seen.add(start)
        home = self._follow_start()
        for url in self._host.listed_pages():
            self._add(url, listed=True)
        self.failed |= self._host.unread_sitemaps
        self._drain()
        if self._blind or self._host.unread_sitemaps:
            for url in former:
                self._add(url)
            self._drain()
        if not self.pages:
            raise SiteError(self._site, next(iter(self.failed.values()), self._why_empty))
        self._refuse_a_placeholder(home, former)

    def file_of(self, page: Page) -> Path:
        """It is there only if the page was downloaded."""
        return self._folder / page.digest

    def download(self, url: str) -> Page:
        """Even if it has not changed."""
        if not (page := self._fetch(url, None)) or not page.suffix:
            raise FetchError("it changed during the crawl; index it again")
        return page

    def _follow_start(self) -> str:
        """Gives the URL at which its redirects end."""
        url = self._site.start
        for _ in range(MOST_REDIRECTS + 1):
            try:
                page = self._fetch(url, self._cached(url))
            except FetchError as error:
                if isinstance(error, ServerError) or url != self._site.start:
                    raise self._site_error(error) from error
                self._why_empty, self._blind = str(error), True  # a sitemap may still list pages
                return url
            if page is None:
                self._why_empty = "there is no such page, and no sitemap lists any under it"
            if page is None or page.redirect is None:
                self._take(url, page, 0)
                return url
            target = self._site.on_host(page.redirect)
            if target is None or not self._site.holds(target):
                where = readable(page.redirect)
                raise SiteError(self._site, f"it redirects to {where}; index that, if you mean it")
            self.gone.add(url)
            if not self._allows(target):
                return url
            self._seen.add(url := target)
        raise SiteError(self._site, f"it redirects more than {MOST_REDIRECTS} times")

    def _drain(self) -> None:
        while queue := next(filter(None, self._queues), None):
            if self._failures >= MOST_FAILURES_IN_A_ROW:
                self.stopped = f"the server failed {MOST_FAILURES_IN_A_ROW} times in a row"
            elif self._fetcher.downloaded > MOST_DOWNLOADED_BYTES:
                self.stopped = f"it has over the limit of {MOST_DOWNLOADED_BYTES >> 20:,} MB"
            elif len(self._distinct) > self._most_pages:
                self.stopped = self._too_many()
            else:
                self._visit(*queue.popleft())
                continue
            return

    def _visit(self, url: str, redirects: int) -> None:
        if not self._allows(url):
            return
        old = self._cached(url)
        try:
            self._take(url, self._fetch(url, old), redirects)
            self._failures = 0
        except FetchError as error:
            self.failed[url] = str(error)
            self._failures += isinstance(error, ServerError)
            if old:
                self._lead_on(old, redirects)
            else:
                self._blind = True

    def _allows(self, url: str) -> bool:
        try:
            allowed = self._host.allows(url)
        except FetchError as error:
            raise self._site_error(error) from error
        if not allowed:
            self.gone.add(url)
        return allowed

    def _take(self, url: str, page: Page | None, redirects: int) -> None:
        if page and page.redirect and redirects >= MOST_REDIRECTS:
            raise FetchError(f"it comes after more than {MOST_REDIRECTS} redirects")
        if page and page.suffix and not self._is_excluded(url):
            self._distinct.add(page.text_digest)
            if len(self._distinct) > self._most_pages:
                self.stopped = self._too_many()
                return
            self.pages[url] = page.model_copy(update={"links": [], "style_sheets": {}})
        else:
            self.gone.add(url)
        if page:
            self._copies[page.text_digest] += 1
            if page.redirect or self._copies[page.text_digest] <= _COPIES_FOLLOWED:
                self._lead_on(page, redirects)

    def _lead_on(self, page: Page, redirects: int) -> None:
        if page.redirect:
            self._add(page.redirect, redirects + 1)
        for link in page.links:
            self._add(link)

    def _add(self, link: str, redirects: int = 0, listed: bool = False) -> None:
        if link in self._seen or not (url := self._site.on_host(link)) or url in self._seen:
            return
        if self._site.holds(url) and is_worth_fetching(url) and not self._is_excluded(url):
            if len(self._seen) >= _URLS_TO_A_PAGE * max(self._most_pages, 100):
                self.stopped = self._too_many()
                return
            self._seen.add(url)
            self._queues[2 if "?" in url else int(listed)].append((url, redirects))

    def _fetch(self, url: str, old: Page | None) -> Page | None:
        """None if it is gone."""
        current = old if old and self._is_current(old) else None
        conditions = current.validators if current else {}
        response = self._fetcher.get(url, conditions, lambda headers: type_of(url, headers))
        if response.status == 304 and current:
            return current
        if response.status in GONE:
            return None
        if response.redirect:
            page = Page(redirect=response.redirect)
        elif response.status in (200, 203):
            page = describe(url, response)
        else:
            raise FetchError(refusal(response.status))
        page.links = list(filter(self._site.on_host, page.links))
        if page.suffix:
            is_styled = READERS[page.suffix] == "html"
            content = self._styled(response.body, page) if is_styled else response.body
            page.digest = _digest(content)
            self.file_of(page).write_bytes(content)
        self._cache.put(f"page {url}", page)
        return page

    def _styled(self, body: bytes, page: Page) -> bytes:
        def fetch(reference: str) -> bytes | None:
            # `pack` gives an unescaped path, in which the two slashes after a scheme are one.
            escaped = quote(re.sub("^(https?):/+", r"\1://", reference), safe="/:@[]")
            if (url := self._site.on_host(normalise(escaped, page.base))) is None:
                return None
            sheet = self._host.style_sheet(url)
            page.style_sheets[url] = _digest(sheet)
            return sheet

        return pack(body, fetch)

    def _is_current(self, page: Page) -> bool:
        sheets = page.style_sheets.items()
        return page.revision == REVISION and all(
            _digest(self._host.style_sheet(url)) == digest for url, digest in sheets
        )

    def _cached(self, url: str) -> Page | None:
        written = self._cache.get(f"page {url}")
        return Page.model_validate_json(written) if written else None

    def _refuse_a_placeholder(self, home: str, former: Collection[str]) -> None:
        """Under maintenance or behind a new login, every URL gives or redirects to one notice."""
        notice = self.pages.get(home) or next(iter(self.pages.values()))
        own = address(self._site.start), address(home)
        others = [url for url in former if address(url) not in own and not self._is_excluded(url)]
        reached = [self.pages[url] for url in others if url in self.pages]
        if len(self._distinct) > min(_PAGES_OF_A_NOTICE, len(former) - 1) or any(
            page.text_digest != notice.text_digest for page in reached
        ):
            return
        url = next((url for url in others if url not in self.failed and self._allows(url)), None)
        if url is None or self.pages.keys() == {url}:
            return
        try:
            page = self.pages.get(url) or self._fetch(url, None)
        except FetchError as error:
            raise self._site_error(error) from error
        if page and _is_notice(page, notice, home):
            raise SiteDownError(self._site, "it gives one page for every URL, as in an outage")

    def _too_many(self) -> str:
        return f"it has over the limit of {self._most_pages:,} pages, which --max-pages raises"

    def _site_error(self, error: FetchError) -> SiteError:
        return (SiteDownError if isinstance(error, ServerError) else SiteError)(self._site, error)


def _is_notice(page: Page, notice: Page, place: str) -> bool:
    """Its text may hold the time, and its query string the page to return to."""
    if page.redirect:
        return address(page.redirect.partition("?")[0]) == address(place.partition("?")[0])
    return page.text_digest == notice.text_digest or bool(page.title and page.title == notice.title)


def _digest(content: bytes | None) -> str:
    return sha256(content or b"").hexdigest()
