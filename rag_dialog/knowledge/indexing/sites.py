"""Compares a website with the documents of an index, and reads the pages that have changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urljoin

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.diff import FileDiff, free_name, is_stale
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.indexing.reading import read_document
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.cache import Cache
from rag_dialog.knowledge.website.crawl import MOST_PAGES, Crawl
from rag_dialog.knowledge.website.errors import SiteError
from rag_dialog.knowledge.website.fetching import Fetcher, FetchError, Response
from rag_dialog.knowledge.website.pages import Page
from rag_dialog.knowledge.website.urls import Site, address, document_name, is_web, readable
from rag_dialog.progress import counting, report


class _WatchedFetcher(Fetcher):
    before_each: Callable[[], None] | None = None

    def get(self, *arguments: Any) -> Response:
        if self.before_each:
            self.before_each()
        return super().get(*arguments)


def read_site(
    site: Site,
    cache: Cache,
    rules: Rules,
    encoding: str | None,
    progress: bool,
    stored: Sequence[Document],
    store: Store | None,
    whole: FileDiff,
) -> Iterator[tuple[Document, list[Section]]]:
    """Gives the stale pages one by one. Then it adds to the `whole` diff, or raises `SiteError`."""
    most_pages = rules.get(site.start).max_pages or MOST_PAGES
    former = [document.path for document in stored if document.source == site.start]
    with (
        TemporaryDirectory(prefix="rag-dialog-") as folder,
        closing(_WatchedFetcher(site)) as fetcher,
    ):
        crawl = Crawl(site, fetcher, cache, Path(folder), rules.excludes_url, most_pages)
        fetcher.before_each = lambda: report("fetching", len(crawl.pages), 0)
        with counting(f"Fetching {site.name}", 1, progress) as finish:
            crawl.run(former)
            finish()
        diff, has_text = _diff_site(site, crawl, stored, whole, rules, encoding), False
        for done, (file, document) in enumerate(diff.present.items()):
            report("reading", done, len(diff.present))
            if file in diff.stale:
                try:
                    read = read_document(document, file.read_bytes(), diff.link_resolvers[file])
                except RagDialogError as error:
                    diff.failed[document.name] = str(error)
                else:
                    has_text = has_text or bool(read[1])
                    yield read
            elif store and not has_text:
                has_text = bool(store.first_sections(document.name, 1))
    if diff.present and not has_text:
        cause = "its pages hold no text; if scripts draw them, index their source files"
        raise SiteError(site, next(iter(diff.failed.values()), cause))
    whole.present |= diff.present
    whole.stale |= diff.stale
    whole.failed |= diff.failed
    # Another of the sync's sites may lead to what this one misses.
    reached = {document.name for document in whole.present.values()}
    whole.gone = [
        each for each in dict.fromkeys(whole.gone + diff.gone) if each.name not in reached
    ]
    cache.finish(complete=not crawl.stopped)


def _diff_site(
    site: Site,
    crawl: Crawl,
    stored: Sequence[Document],
    whole: FileDiff,
    rules: Rules,
    encoding: str | None,
) -> FileDiff:
    """A page's path in it is that of its download."""
    known = {address(d.path): d for d in stored if is_web(d.path) and site.holds(d.path)}
    taken = {document.name for document in (*stored, *whole.present.values())}
    claimed = {address(each.path) for each in whole.present.values() if is_web(each.path)}
    diff, failed = FileDiff(), dict(crawl.failed)
    unwanted = claimed | rules.deleted_pages  # which are still crawled, for their links
    for url in (each for each in _originals(crawl.pages, known) if address(each) not in unwanted):
        old, page = known.get(address(url)), crawl.pages[url]
        name = document_name(url, page.suffix)
        if old and PurePosixPath(old.name).suffix == PurePosixPath(name).suffix:
            name = old.name
        else:
            old, name = None, free_name(name, taken)
        chosen = page.encoding or encoding or (old.encoding if old else None)
        document = Document(name, url, site.start, page.digest, chosen, url=url)
        if is_stale(old, document):
            try:
                page = page if crawl.file_of(page).exists() else crawl.download(url)
            except FetchError as error:
                failed[url] = str(error)
                continue
            diff.stale.add(crawl.file_of(page))
            diff.link_resolvers[crawl.file_of(page)] = partial(urljoin, page.base)
        diff.present[crawl.file_of(page)] = document._replace(digest=page.digest)

    present = {document.name for document in diff.present.values()}
    unread, seen = set(map(address, failed)), set(map(address, [*crawl.gone, *crawl.pages]))
    for place, old in known.items():
        # What another start leads to is not this crawl's to miss.
        unreachable = old.source == site.start and not crawl.stopped
        ended = place not in unread and (place in seen or unreachable)
        if old.name not in present and (ended or rules.excludes_url(old.path)):
            diff.gone.append(old)
    diff.failed = {readable(url): cause for url, cause in failed.items()}
    if crawl.stopped:
        kept = "the pages that were not reached keep what they had"
        diff.failed[f"all of {site.name}"] = f"{crawl.stopped}; {kept}"
    return diff


def _originals(pages: Mapping[str, Page], known: Mapping[str, Document]) -> Iterator[str]:
    """One URL for each page: the canonical, else the one that is indexed, else the plainest."""
    by_address = {address(url): page for url, page in pages.items()}

    def defers(url: str) -> bool:
        # Some sites name their home page as every page's canonical one, hence the titles.
        page = pages[url]
        place = address(page.canonical or url)
        other = by_address.get(place) if place != address(url) else None
        settled = other and (not other.canonical or address(other.canonical) == place)
        return bool(other and settled and other.title == page.title)

    def rank(url: str) -> tuple[bool, bool, bool, int, str]:
        old = known.get(address(url))
        return "?" in url, not old, not (old and old.path == url), len(url), url

    met: set[str] = set()
    for url in sorted((url for url in pages if not defers(url)), key=rank):
        if met.isdisjoint(marks := (address(url), pages[url].text_digest)):
            yield url
        met.update(marks)
