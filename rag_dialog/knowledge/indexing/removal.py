"""Finds documents by what a user calls them, and takes them out of an index."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.indexing.unread import forget_unread
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.website.cache import forget
from rag_dialog.knowledge.website.urls import Site, address, is_web, suffix_of
from rag_dialog.sql.urls import refuse_url


def find_documents(store: Store, source: str | Path) -> list[str]:
    """Those at or under a path, which need not exist, or else under a name in the index."""
    if not str(source).strip():
        raise UsageError("Give a file, a folder or the name of a document.")
    if is_web(source):
        return _find_pages(store, Site.at(str(source)))
    path, name = Path(source).expanduser().resolve(), Path(source).as_posix()
    documents = store.documents()
    names = sorted({*(document.name for document in documents), *store.sizes()})
    found = [each.name for each in documents if Path(each.path).is_relative_to(path)] or [
        each for each in names if each == name or each.startswith(f"{name}/")
    ]
    if not found:
        refuse_url(source)
        alike = [each for each in names if PurePosixPath(each).name == path.name]
        close = (alike or get_close_matches(name, names, n=1))[:1]
        hint = "".join(f" Did you mean '{each}'?" for each in close)
        raise UsageError(f"The index holds nothing from '{source}'.{hint}")
    return found


def remove_sources(store: Store, *sources: str | Path) -> list[str]:
    """The names of the documents that went. One wrong source removes nothing."""
    with store.indexing():
        names = list(dict.fromkeys(n for each in sources for n in find_documents(store, each)))
        _remove(store, names, set(map(_as_stored, sources)))
    return names


def retire_source(store: Store, source: str) -> None:
    """Removes its documents, but not those under it that another source has taken over."""
    with store.indexing():
        _remove(store, [each.name for each in store.documents() if each.source == source], {source})


def _remove(store: Store, names: Collection[str], sources: set[str]) -> None:
    """A source that is named and has no documents left loses its options and its crawl's state."""
    documents, removed, rules = store.documents(), set(names), Rules.of(store)
    emptied = {each.source for each in documents if each.name in removed}
    emptied |= sources
    emptied -= {each.source for each in documents if each.name not in removed}
    with store.writing() as writes:
        for name in names:
            writes.remove_document(name)
        for site in filter(is_web, emptied):
            forget(site, writes)
        for source in emptied:
            forget_unread(source, writes)
        if ended := emptied & sources & rules.options.keys():
            Rules({s: o for s, o in rules.options.items() if s not in ended}).save(writes)
    store.save_derived(finished=True)


def _as_stored(source: str | Path) -> str:
    return (
        Site.at(str(source)).start if is_web(source) else str(Path(source).expanduser().resolve())
    )


def _find_pages(store: Store, site: Site) -> list[str]:
    """A URL stands for the crawl that started there, and for the page or folder that it names."""
    place, is_one_page = address(site.start), suffix_of(site.start) or "?" in site.start
    found = [
        each.name
        for each in store.documents()
        if is_web(each.path)
        and (
            each.source == site.start
            or address(each.path) == place
            or (not is_one_page and site.holds(each.path))
        )
    ]
    if not found:
        raise UsageError(f"The index holds nothing from '{site.name}'.")
    return found
