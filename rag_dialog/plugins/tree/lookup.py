"""Finds the knowledge bases and the sub-trees that a tree names."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

TREE_SUFFIXES = (".py", ".xmind")

_KNOWLEDGE_SUFFIXES = (".md", ".docx", ".zip")
_KNOWLEDGE_FOLDERS = ("knowledge", "knowledge-base", "knowledge_base")
_LEVELS_UP = 4


def knowledge_folders(tree: Path, given: Sequence[Path]) -> list[Path]:
    """Those given, else the tree's own and any knowledge folder in it or shortly above it."""
    parents = tree.resolve().parents[:_LEVELS_UP]
    above = [folder / name for folder in parents for name in _KNOWLEDGE_FOLDERS]
    return list(given) or [tree.resolve().parent, *filter(Path.is_dir, above)]


def find_knowledge(name: str, folders: Sequence[Path]) -> Path | None:
    """A file or a folder of that name, in one of the folders or one level below."""
    names = _names(name, _KNOWLEDGE_SUFFIXES)
    for pattern in ("*", "*/*"):
        for folder in folders:
            if found := _first(names, folder.glob(pattern)) or _first(names, [folder]):
                return found
    return None


def find_sub_tree(name: str, caller: Path) -> Path | None:
    path = caller.parent / name.strip()
    trees = (each for each in path.parent.glob("*") if each.suffix.lower() in TREE_SUFFIXES)
    return _first(_names(path.name, TREE_SUFFIXES), trees)


def _names(name: str, suffixes: Sequence[str]) -> list[str]:
    """In order of preference. A suffix that is given need not be the file's own."""
    name = name.strip()
    bare = name[: name.rindex(".")] if name.lower().endswith(tuple(suffixes)) else name
    return [*[name] * (bare != name), *(bare + suffix for suffix in suffixes), bare]


def _first(names: Sequence[str], paths: Iterable[Path]) -> Path | None:
    known = {_plain(path.name): path for path in sorted(paths, reverse=True)}
    return next((known[name] for name in map(_plain, names) if name in known), None)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
