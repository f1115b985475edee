"""Tells a source that has been moved or copied from one that is new."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.indexing.files import FoundFile, Listing, printable
from rag_dialog.knowledge.indexing.similarity import TextSimilarity
from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.knowledge.stores.store import Store
from rag_dialog.knowledge.stores.writes import Document

logger = logging.getLogger(__name__)

# Even a source that is gone must be recognised by its text, as its disk may only be unplugged.
_LEAST_LIKENESS = {  # by whether it is gone, and whether the new one has its name
    (True, True): 1 / 2,
    (True, False): 2 / 3,
    (False, True): 2 / 3,
    (False, False): 9 / 10,
}
_CERTAIN = 2.0


@dataclass
class _Pair:
    """An old source, and a new one that has some of its files."""

    old: Path
    new: Path
    size: int
    """The number of the old one's documents."""
    gone: bool
    unchanged: set[Document] = field(default_factory=set)
    edited: dict[Document, FoundFile] = field(default_factory=dict)


def find_moves(
    listing: Listing,
    digests: Mapping[FoundFile, str],
    stored: Sequence[Document],
    store: Store,
    encoding: str | None,
) -> dict[Path, Path]:
    """The source that takes each old one's place. Those of one sync never take each other's."""
    similarity, pairs = (
        TextSimilarity(listing, store, encoding),
        list(_pairs(listing, digests, stored)),
    )
    scores = [_CERTAIN if _came_with_index(p, store) else _score(p, similarity) for p in pairs]
    moves: dict[Path, Path] = {}
    for score, pair in sorted(zip(scores, pairs, strict=True), key=lambda s: (-s[0], -s[1].gone)):
        if score and pair.old not in moves and pair.new not in moves.values():
            moves[pair.old] = pair.new
            if not pair.gone:
                logger.warning(
                    "%s is a copy of %s, and takes its place in the index. To keep both, index "
                    "them together once.",
                    *(pair.new, pair.old),
                )
    for old in {pair.old for pair in pairs if pair.gone} - moves.keys():
        logger.warning("%s is gone, and its documents are kept. `remove` takes them out.", old)
    return moves


def note_places(sources: Sequence[Path], store: Store) -> None:
    """Keeps the way from each source to the index's folder, if that can be written."""
    ways = {} if store.url else {_setting(each): _way_to_index(each, store) for each in sources}
    if new := {name: way for name, way in ways.items() if store.setting(name) != way}:
        with suppress(RagDialogError), store.writing() as writes:
            writes.save_settings(new)


def _pairs(
    listing: Listing, digests: Mapping[FoundFile, str], stored: Sequence[Document]
) -> Iterator[_Pair]:
    indexed = {document.path for document in stored}
    by_digest, by_path = defaultdict(set), defaultdict(list)
    for found in (each for each in digests if str(each.path) not in indexed):
        by_digest[digests[found]].add(found.source)
        by_path[_inner(found.path, found.source)].append(found)
    sources = defaultdict(list)
    for document in (each for each in stored if each.source and by_digest):
        sources[Path(document.source)].append(document)
    listed = {str(found.path) for found in digests}
    for old, documents in sources.items():
        if old in listing.sources or any(document.path in listed for document in documents):
            continue
        gone, pairs = _is_gone(old), dict[Path, _Pair]()
        for document in documents:
            same = by_digest.get(document.digest, set())
            edited = {f.source: f for f in by_path.get(_inner(Path(document.path), old), ())}
            for new in sorted({*same, *edited}):
                pair = pairs.setdefault(new, _Pair(old, new, len(documents), gone))
                if new in same:
                    pair.unchanged.add(document)
                else:
                    pair.edited[document] = edited[new]
        yield from (pair for pair in pairs.values() if gone or pair.new not in sources)


def _score(pair: _Pair, similarity: TextSimilarity) -> float:
    """The mean similarity of the old one's documents, or 0 if that is too little."""
    same_name, unchanged = pair.old.name == pair.new.name, len(pair.unchanged)
    # Side by side under two names, those that follow one template are meant to be two.
    if not (pair.gone or same_name) and not (pair.new.is_dir() and unchanged > pair.size / 2):
        return 0
    least = _LEAST_LIKENESS[pair.gone, same_name]
    if (unchanged + len(pair.edited)) / pair.size < least:
        return 0
    mean = (unchanged + sum(similarity.of(*each) for each in pair.edited.items())) / pair.size
    return mean if mean >= least else 0


def _came_with_index(pair: _Pair, store: Store) -> bool:
    """Whether a folder that holds both the source and the index was moved or copied."""
    if store.url or store.setting(_setting(pair.old)) != (way := _way_to_index(pair.new, store)):
        return False
    former = Path(os.path.normpath(pair.old / way))
    if pair.old.name != pair.new.name and Path(way).parts[0] == os.pardir:
        return False
    return former != store.folder and (pair.gone or os.access(former / FILE_NAME, os.F_OK))


def _is_gone(source: Path) -> bool:
    try:
        return not any(source.iterdir())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _inner(path: Path, source: Path) -> Path:
    return Path(path.name) if path == source else path.relative_to(source)


def _setting(source: Path) -> str:
    return printable(f"index from {source}")


def _way_to_index(source: Path, store: Store) -> str:
    return printable(os.path.relpath(store.folder, source))
