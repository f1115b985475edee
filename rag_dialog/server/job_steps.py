"""What each kind of job does to an index."""

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.archives import unpack
from rag_dialog.knowledge.base import KnowledgeBase
from rag_dialog.knowledge.indexing.deleting import delete_document, restore_document
from rag_dialog.knowledge.indexing.files import is_archive, is_readable, printable
from rag_dialog.knowledge.indexing.removal import retire_source
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.knowledge.indexing.sync import sync_sources
from rag_dialog.knowledge.indexing.uploads import Uploads
from rag_dialog.knowledge.website.urls import is_web
from rag_dialog.progress import report
from rag_dialog.server.jobs import Job

_MOST_FAILURES_LISTED = 100


def add_file(kb: KnowledgeBase, name: str, file: Path, job: Job, stop: Event) -> None:
    """It takes `file` away. One that cannot be read does not end the job."""
    content = b"" if stop.is_set() else file.read_bytes()
    file.unlink()
    for document, member in _documents(name, content, job):
        job.name = document
        report("reading", 0, 0)
        try:
            Uploads(kb._store, kb._encoder).put(document, member, None)
            job.documents += 1
        except UsageError as error:
            _fail(job, document, str(error).removeprefix(f"Cannot read {document}: "))


def sync(kb: KnowledgeBase, sources: Sources, job: Job, stop: Event) -> None:
    if stop.is_set():
        return
    synced = sync_sources(sources, kb._store, kb._encoder, False, stop)
    job.documents += len(synced.added) + len(synced.changed) + len(synced.removed)
    for name, cause in synced.failed.items() if sources.sites else ():
        _fail(job, name, cause)


def remove_site(kb: KnowledgeBase, start: str, job: Job, stop: Event) -> None:
    if not stop.is_set():
        retire_source(kb._store, start)


def delete(kb: KnowledgeBase, job: Job, stop: Event) -> None:
    if not stop.is_set():
        delete_document(kb._store, job.name)
        job.documents = 1


def restore(kb: KnowledgeBase, job: Job, stop: Event) -> None:
    """A folder is read only if this server was started on it, perhaps at another path."""
    for source in () if stop.is_set() else restore_document(kb._store, job.name):
        if is_web(source):
            sync(kb, Sources.checked([source]), job, stop)
            continue
        for root, encoding in list(kb._store.synced.items()):
            path = Path(source)
            if isinstance(root, Path) and (path.is_relative_to(root) or path.name == root.name):
                sync(kb, Sources.checked([root], encoding), job, stop)


def _documents(name: str, content: bytes, job: Job) -> Iterator[tuple[str, bytes]]:
    """The file itself, or those in an archive that are of a type that can be read."""
    if not is_archive(name):
        yield name, content
        return
    members: list[tuple[str, Callable[[], bytes]]] = []
    try:
        if not (members := [each for each in unpack(content) if is_readable(each[0])]):
            _fail(job, name, "it holds no documents")
    except RagDialogError as error:
        _fail(job, name, str(error))
    for member, read in members:
        try:
            yield f"{name}/{member}", read()
        except RagDialogError as error:
            _fail(job, f"{name}/{member}", str(error))


def _fail(job: Job, name: str, cause: str) -> None:
    job.failures += 1
    if len(job.failed) < _MOST_FAILURES_LISTED:  # a new dict, as other threads read the old
        job.failed = job.failed | {printable(name): printable(cause)}
