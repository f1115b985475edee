"""Finds where `serve` keeps a bot's stores, without loading a model or syncing a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rag_dialog.cache import cache_folder
from rag_dialog.dialogue.automatic_index import automatic_folder
from rag_dialog.dialogue.loading import read_bot
from rag_dialog.dialogue.names import default_name
from rag_dialog.errors import UsageError
from rag_dialog.knowledge.indexing.sources import Sources
from rag_dialog.server.loading import Source
from rag_dialog.server.session_location import session_folder
from rag_dialog.sql.urls import is_url

Place = Path | None
"""A folder, or None for PostgreSQL."""


@dataclass(frozen=True)
class Places:
    name: str
    own_name: str
    """What it is called when it is given no name."""
    indexes: list[Place]
    conversations: Place
    chose_conversations: bool
    """Whether the user named their place. A default one exists only once the bot is served."""


def locate_bot(name: str, source: Source | None, settings: Mapping[str, object]) -> Places:
    """`source` and `settings` are those of `load_bot`."""
    described, _, documents, bot_file = read_bot(source, settings.get("index"), dict(settings))
    automatic = [
        automatic_folder(_resolved(paths), described.encoder, bot_file)
        for paths in documents[bool(described.index) :]
    ]
    first = bool(documents)
    indexes = [*map(_place, [*described.index[:first], *automatic, *described.index[first:]])]
    if not indexes and described.flow is None:
        raise UsageError("The bot has nothing to answer from. Set `knowledge` or `index`.")
    if described.conversations:
        conversations = _place(described.conversations)
    else:
        base = indexes[0] if indexes else cache_folder("indexes", "empty", "").resolve()
        conversations = _place(session_folder(name, str(base))) if base else None
    own_name = default_name(source or next(iter(described.index), "first-aid"))
    return Places(name, own_name, indexes, conversations, bool(described.conversations))


def _resolved(documents: Sequence[Source]) -> list[Source]:
    sources = Sources.checked(documents)
    return [*sources.roots, *(site.start for site in sources.sites)]


def _place(location: Source) -> Place:
    return None if is_url(location) else Path(location).expanduser().resolve()
