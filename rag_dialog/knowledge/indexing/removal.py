"""Finds documents by what a user calls them, and takes them out of an index."""

from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from rag_dialog.errors import UsageError
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.sql.urls import refuse_url


def find_documents(store: Store, source: str | Path) -> list[str]:
    """Those at or under a path, which need not exist, or else under a name in the index."""
    if not str(source).strip():
        raise UsageError("Give a file, a folder or the name of a document.")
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
        with store.writing() as writes:
            for name in names:
                writes.remove_document(name)
        store.save_derived(finished=True)
    return names
