"""Deletes a document so that no sync brings it back, and undoes that. No file is touched."""

from collections.abc import Iterator
from pathlib import Path

from rag_dialog.errors import MissingError
from rag_dialog.knowledge.indexing.options import Rules, SourceOptions
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.website.urls import is_web, readable


def delete_document(store: Store, name: str) -> None:
    """Its source remembers it. An upload has none, and is simply gone."""
    with store.indexing():
        if not (document := store.document(name)):
            raise MissingError("There is no document of that name.")
        with store.writing() as writes:
            writes.remove_document(name)
            if source := document.source:
                place, rules = document.path, Rules.of(store)
                if not is_web(place):
                    place = Path(place).relative_to(source).as_posix()
                deleted = (*(rules.get(source).deleted or ()), place)
                rules.given([source], SourceOptions(deleted=deleted)).save(writes)
        store.save_derived()


def deleted_documents(store: Store) -> dict[str, str]:
    """The source of each, by its name."""
    return {name: source for name, source, _ in _deleted(Rules.of(store))}


def restore_document(store: Store, name: str) -> list[str]:
    """Gives the sources whose next sync reads it again."""
    with store.indexing(), store.writing() as writes:
        rules = Rules.of(store)
        found = {source: place for each, source, place in _deleted(rules) if each == name}
        if not found:
            raise MissingError("No document of that name has been deleted.")
        for source, place in found.items():
            others = tuple(each for each in rules.get(source).deleted or () if each != place)
            rules = rules.given([source], SourceOptions(deleted=others))
        rules.save(writes)
    return list(found)


def _deleted(rules: Rules) -> Iterator[tuple[str, str, str]]:
    for source, options in rules.options.items():
        for place in options.deleted or ():
            name = readable(place) if is_web(source) else Path(Path(source).name, place).as_posix()
            yield name, source, place
