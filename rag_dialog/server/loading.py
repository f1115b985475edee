"""Names and loads the bots that one server is to hold."""

import logging
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.loading import load_bot
from rag_dialog.dialogue.names import default_name
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.extensions import installed
from rag_dialog.knowledge.website.urls import is_web
from rag_dialog.server.bots import plain_name
from rag_dialog.textfiles import read_text_file

logger = logging.getLogger(__name__)

Source = str | Path

_NAMED = re.compile(r"([^=/\\]+)=(.+)", re.DOTALL)
_BINDS_A_TREE = re.compile(r"^[ \t]*chattree\b[^=\n.]*=", re.MULTILINE)
_TITLE = re.compile(r"chattree_title|对话树标题|\\u5bf9\\u8bdd\\u6811\\u6807\\u9898", re.IGNORECASE)
_MIND_MAP_BYTES_READ = 16 * 2**20
_FOR_ONE_BOT = ("index", "base_url")


def load_bots(
    *sources: Source, trees: Source | Iterable[Source] = (), **settings: Any
) -> dict[str, Bot]:
    """Each source, which may be "NAME=SOURCE", and each main tree in the folders `trees`, by name.

    `settings` are those of `load_bot`, and apply to all. `knowledge` applies to the trees.
    """
    folders = [trees] if isinstance(trees, str | Path) else trees
    return load_named(name_sources(sources, folders), settings)


def load_named(named: Mapping[str, Source], settings: Mapping[str, Any]) -> dict[str, Bot]:
    bots, failures = {}, {}
    for name, own in settings_by_bot(named, settings).items():
        try:
            bots[name] = load_bot(named[name], **own)
        except RagDialogError as error:  # so that one start shows what is wrong with them all
            failures[name] = error
    if failures:
        lines = (f"The bot '{name}' cannot be loaded. {error}" for name, error in failures.items())
        misused = all(isinstance(error, UsageError) for error in failures.values())
        raise (UsageError if misused else RagDialogError)("\n".join(lines))
    return bots


def settings_by_bot(
    named: Mapping[str, Source], settings: Mapping[str, Any]
) -> dict[str, Mapping[str, Any]]:
    _check_settings(named, settings)
    without_knowledge = {key: value for key, value in settings.items() if key != "knowledge"}
    return {name: settings if _is_a_tree(s) else without_knowledge for name, s in named.items()}


def name_sources(sources: Iterable[Source], folders: Iterable[Source]) -> dict[str, Source]:
    """A tree that is given by itself keeps that name, though its folder is given too."""
    pairs = [_name_and_source(source) for source in sources]
    given = {Path(source).expanduser().resolve() for _, source in pairs}
    for folder in dict.fromkeys(Path(each).expanduser().resolve() for each in folders):
        found = (tree for tree in _main_trees(folder) if tree.resolve() not in given)
        pairs += [(default_name(tree), tree) for tree in found]
    named: dict[str, Source] = {}
    for name, source in pairs:
        if (name := plain_name(name)) in named:
            raise UsageError(
                f"'{named[name]}' and '{source}' would both be the bot '{name}'. "
                f"Give one another name, as in 'other={source}'."
            )
        named[name] = source
    return named


def _name_and_source(source: Source) -> tuple[str, Source]:
    if isinstance(source, str) and (found := _NAMED.fullmatch(source)):
        return (default_name(source), source) if Path(source).exists() else (found[1], found[2])
    return default_name(source), source


def _check_settings(named: Mapping[str, Source], settings: Mapping[str, object]) -> None:
    for key in _FOR_ONE_BOT if len(named) > 1 else ():
        if settings.get(key):
            raise UsageError(
                f"--{key.replace('_', '-')} is for one bot, and there are {len(named)}. "
                f"Give the bot that needs it a TOML file, and set `{key}` there."
            )
    if settings.get("knowledge") and not any(map(_is_a_tree, named.values())):
        raise UsageError("--knowledge goes with a tree. To answer from a folder, give it as BOT.")


def _is_a_tree(source: Source) -> bool:
    return not is_web(source) and Path(source).suffix.lower() in installed().files


def _main_trees(folder: Path) -> list[Path]:
    """They are told by their text, since a script that lies beside them must not be run."""
    if not folder.is_dir():
        raise UsageError(f"There is no folder '{folder}' to look for trees in.")
    trees = []
    for file in sorted(folder.iterdir()):
        if file.is_file() and _is_a_tree(file) and not file.name.startswith((".", "~$")):
            if _has_a_title(file):
                trees.append(file)
            else:
                logger.warning("%s is not served by itself, as it is no tree with a title.", file)
    if not trees:
        raise UsageError(f"There is no main tree in '{folder}'. Its sub-folders are not searched.")
    return trees


def _has_a_title(file: Path) -> bool:
    """True of one that cannot be read, so that loading it says why."""
    try:
        if file.suffix.lower() == ".py":
            source = read_text_file(file)
            return bool(_BINDS_A_TREE.search(source) and _TITLE.search(source))
        with zipfile.ZipFile(file) as archive, archive.open("content.json") as content:
            return bool(_TITLE.search(content.read(_MIND_MAP_BYTES_READ).decode(errors="replace")))
    except Exception:  # zipfile raises many kinds
        return True
