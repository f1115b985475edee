"""Reads the files that have changed, and works out the transactions that take them in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.diff import FileDiff, diff_files, digest_of
from rag_dialog.knowledge.indexing.files import Listing, contents
from rag_dialog.knowledge.indexing.long_sections import in_parts
from rag_dialog.knowledge.indexing.spool import Spool, duplicate
from rag_dialog.knowledge.passages import place_sections
from rag_dialog.knowledge.readers import REVISION, read_sections
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document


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


def make_plan(listing: Listing, store: Store | None, encoding: str | None, spool: Spool) -> Plan:
    """Writes nothing but the spool. Without a store it is the plan for a new index."""
    stored = {document.name: document for document in (store.documents() if store else ())}
    diff = diff_files(listing, list(stored.values()), store, encoding)
    changes = {
        document.name: compare(document, sections, store, spool)
        for document, sections in _read_stale(listing, diff, encoding)
    }
    unchanged = []
    for path, document in diff.present.items():
        old, change = stored.get(document.name), changes.get(document.name)
        if path not in diff.stale:
            unchanged.append(document)
        elif old and old.revision != REVISION and old.digest == document.digest:
            if change is None:  # what earlier readers made of a file that these refuse
                diff.gone.append(old)
            elif not change.dropped and not change.new_sections:
                unchanged.append(document)
                del changes[document.name]
    report = SyncReport(
        added=[name for name in changes if name not in stored],
        changed=[name for name in changes if name in stored],
        removed=[document.name for document in diff.gone],
        unchanged=[document.name for document in unchanged],
        skipped=diff.skipped,
        failed=diff.failed,
    )
    for name in report.removed:
        changes[name] = Change(name, None, store.document_keys(name) if store else [])
    relocated = [document for document in unchanged if document != stored[document.name]]
    return Plan(report, diff.moved + relocated, _group(changes, diff))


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
                sections = in_parts(read_sections(content, document.name, document.encoding))
            except RagDialogError as error:
                diff.failed[document.name] = str(error)
            else:
                yield document._replace(digest=digest_of(content)), sections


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
