"""Reads the files that have changed, and works out the transactions that take them in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.diff import FileDiff, diff_files, digest_of
from rag_dialog.knowledge.indexing.files import Listing, contents, list_files
from rag_dialog.knowledge.indexing.options import Rules
from rag_dialog.knowledge.indexing.reading import read_document
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.spool import Spool, duplicate
from rag_dialog.knowledge.passages import place_sections
from rag_dialog.knowledge.readers import REVISION
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document
from rag_dialog.knowledge.website.cache import Cache
from rag_dialog.knowledge.website.errors import SiteError
from rag_dialog.knowledge.website.urls import Site


class SyncReport(BaseModel):
    """What `sync` did, by document."""

    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    unchanged: list[str] = []
    skipped: list[str] = []
    """Files of a type that cannot be read."""
    failed: dict[str, str] = {}
    """Files that could not be read, with the cause. They keep what they had in the index."""
    partial: dict[str, list[str]] = {}
    """Those that this sync read only in part, with what was left out."""
    embedded: int = 0
    """The number of passages that had to be embedded."""


@dataclass(eq=False)
class Change:
    """What becomes of one document."""

    name: str
    document: Document | None
    """None if it is removed."""
    dropped: list[int] = field(default_factory=list)
    """The keys of the sections that go."""
    new_sections: int = 0
    """They are in the spool."""
    takes_from: dict[str, str] = field(default_factory=dict)
    """Other documents that now hold ids of its sections, each with one such id."""


@dataclass
class Plan:
    report: SyncReport
    relocated: list[Document]
    """In another place. They are saved first, so that a move is known if the rest is cut short."""
    transactions: list[list[Change]]
    rules: Rules
    """To remember."""


def make_plan(
    sources: Sources,
    store: Store | None,
    spool: Spool,
    caches: Mapping[Site, Cache],
    progress: bool,
) -> Plan:
    """Writes nothing but the spool and the caches. Without a store it plans a new index."""

    def compared(read: Iterable[tuple[Document, list[Section]]]) -> dict[str, Change]:
        return {each.name: compare(each, sections, store, spool) for each, sections in read}

    stored = store.documents() if store else []
    listing, diff = _diff_folders(sources, stored, store)
    changes = compared(_read_stale(listing, diff, sources.encoding))
    for site, cache in caches.items():
        from rag_dialog.knowledge.indexing.sites import read_site  # with its HTTP libraries

        try:
            crawl = site, cache, listing.rules, sources.encoding, progress
            changes |= compared(read_site(*crawl, stored, store, diff))
        except SiteError as error:
            if len(sources.paths) + len(sources.sites) == 1:
                raise
            diff.failed[site.name] = error.cause
    return _settle(diff, changes, {each.name: each for each in stored}, store, listing.rules)


def _diff_folders(
    sources: Sources, stored: Sequence[Document], store: Store | None
) -> tuple[Listing, FileDiff]:
    listing = sources.list_files(remembered := Rules.of(store))
    diff = diff_files(listing, stored, store, sources.encoding)
    # Only now is it known whose options a source that has moved takes with it.
    if (rules := sources.rules(remembered.moved(diff.moves))).options != listing.rules.options:
        listing = list_files(sources.paths, rules)
        diff = diff_files(listing, stored, store, sources.encoding)
    return listing, diff


def _settle(
    diff: FileDiff,
    changes: dict[str, Change],
    stored: Mapping[str, Document],
    store: Store | None,
    rules: Rules,
) -> Plan:
    read = [change.document for change in changes.values() if change.document]
    unchanged = []
    for path, document in diff.present.items():
        old, change = stored.get(document.name), changes.get(document.name)
        if old and path not in diff.stale:
            unchanged.append(old._replace(path=document.path, source=document.source))
        elif old and old.digest == document.digest:
            if change is None and old.revision != REVISION:
                diff.gone.append(old)  # what earlier readers made of a file that these refuse
            elif change and change.document and not change.dropped and not change.new_sections:
                unchanged.append(change.document)
                del changes[document.name]
    report = SyncReport(
        added=[name for name in changes if name not in stored],
        changed=[name for name in changes if name in stored],
        removed=[document.name for document in diff.gone],
        unchanged=[document.name for document in unchanged],
        skipped=diff.skipped,
        failed=diff.failed,
        partial={document.name: list(document.losses) for document in read if document.losses},
    )
    for name in report.removed:
        changes[name] = Change(name, None, store.document_keys(name) if store else [])
    relocated = [document for document in unchanged if document != stored[document.name]]
    return Plan(report, diff.moved + relocated, _group(changes, diff), rules)


def _read_stale(
    listing: Listing, diff: FileDiff, encoding: str | None
) -> Iterator[tuple[Document, list[Section]]]:
    for file in (each for each in listing.files.values() if each.path in diff.stale_files):
        try:
            members = list(contents(file, encoding))
        except RagDialogError as error:
            diff.failed[file.name] = str(error)
            continue
        for found, read in (each for each in members if each[0].path in diff.stale):
            document = diff.present[found.path]
            try:
                content = read()  # it may have changed again since it was compared
                document = document._replace(digest=digest_of(content))
                yield read_document(document, content, diff.link_resolvers.get(found.path))
            except RagDialogError as error:
                diff.failed[document.name] = str(error)


def compare(
    document: Document, sections: Sequence[Section], store: Store | None, spool: Spool
) -> Change:
    change, kept = Change(document.name, document), set()
    for placed in place_sections(sections):
        spool.claim(placed.section.id, document.name)
        held = store and store.held(placed.section.id)
        if held and held.fingerprint == placed.fingerprint():
            kept.add(held.key)
            continue
        expired = store and held and held.expires and held.expires <= store.clock()
        if held and held.document != document.name and not expired:
            change.takes_from.setdefault(held.document, placed.section.id)
        spool.add(placed)
        change.new_sections += 1
    change.dropped = (
        [k for k in store.document_keys(document.name) if k not in kept] if store else []
    )
    return change


def _group(changes: dict[str, Change], diff: FileDiff) -> list[list[Change]]:
    """A renamed document or source is one transaction, as are two that a record moves between."""
    former_names = {document.digest: document.name for document in diff.gone}
    groups = {name: [change] for name, change in changes.items()}
    renamed = {str(new): [n for n in old if n in changes] for new, old in diff.renamed.items()}
    for name, change in changes.items():
        for other, section_id in change.takes_from.items():
            if other not in changes:
                raise duplicate(section_id, other, name)
        former = change.document and former_names.get(change.document.digest)
        replaced = renamed.get(change.document.source, []) if change.document else []
        for other in [*change.takes_from, *filter(None, [former]), *replaced]:
            smaller, larger = sorted((groups[name], groups[other]), key=len)
            if smaller is not larger:
                larger += smaller
                groups |= {each.name: larger for each in smaller}
        del replaced[1:]  # they are one group now
    return list({id(group): group for group in groups.values()}.values())
