"""Writes a backup."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.locations import open_store
from rag_dialog.server.backup.archive import (
    CONVERSATIONS,
    FORMAT_VERSION,
    INDEX,
    MANIFEST,
    ORIGIN,
    Kind,
    Manifest,
    SavedBot,
    StoreFile,
    publish,
)
from rag_dialog.server.backup.places import Place, Places
from rag_dialog.server.session_location import served_names, session_folder

logger = logging.getLogger(__name__)

_USE_PG_DUMP = "Back up what is in PostgreSQL with pg_dump: see docs/deploy.md."


def back_up(bots: Sequence[Places], file: Path) -> list[Path]:
    """Gives the stores that were copied. `file` appears only once it is whole."""
    if file.exists():
        raise UsageError(f"'{file}' exists already. Name a new file for the backup.")
    members: dict[Path, str] = {}

    def member(folder: Place, kind: Kind) -> str | None:
        name = f"{len(members) + 1}/{kind.file_name}"
        return members.setdefault(folder / kind.file_name, name) if folder else None

    saved = [
        SavedBot(
            name=bot.name,
            own_name=bot.own_name,
            indexes=[member(_checked_index(folder), INDEX) for folder in bot.indexes],
            conversations=member(_checked_conversations(bot), CONVERSATIONS),
        )
        for bot in bots
    ]
    uses_postgres = any(None in (*bot.indexes, bot.conversations) for bot in bots)
    if not members:
        raise UsageError(_USE_PG_DUMP if uses_postgres else "There is nothing to back up.")
    try:
        _write(file, Manifest(format_version=FORMAT_VERSION, bots=saved), members)
    except OSError as error:
        raise RagDialogError(f"Cannot write the backup {file}: {error.strerror}.") from error
    if uses_postgres:
        logger.warning("This backup holds only the folders. %s", _USE_PG_DUMP)
    return list(members)


def _checked_index(folder: Place) -> Place:
    if folder and not _holds(folder, INDEX):
        raise UsageError(
            f"There is no index in {folder}. Name the bot as you do for `serve`, as the same user "
            "and with the same RAG_DIALOG_DATA. If its documents have moved, start it once first."
        )
    return folder


def _checked_conversations(bot: Places) -> Place:
    """None if it has never been served."""
    if not (folder := bot.conversations):
        return None
    found = _holds(folder, CONVERSATIONS)
    if bot.chose_conversations and not found:
        raise UsageError(f"There are no conversations in {folder}.")
    for name in () if bot.chose_conversations else _other_names(bot):
        advice = f"This bot has been served as '{name}'. Give that as --name for its conversations."
        if not found:
            raise UsageError(advice)
        logger.warning("%s These are those of '%s'.", advice, bot.name)
    if not found:
        logger.warning(
            "The bot '%s' has no conversations in %s. If `serve` is given --conversations or "
            "--name, give the same here.",
            *(bot.name, folder),
        )
    return folder if found else None


def _other_names(bot: Places) -> list[str]:
    """Those under which its index has conversations too."""
    if not (index := next(iter(bot.indexes), None)):
        return []
    with closing(open_store(index)) as store:
        names = served_names(store).keys() - {bot.name}
    return [n for n in sorted(names) if _holds(session_folder(n, str(index)), CONVERSATIONS)]


def _holds(folder: Path, kind: Kind) -> bool:
    with closing(StoreFile(folder / kind.file_name)) as store:
        return store.exists()


def _write(file: Path, manifest: Manifest, members: dict[Path, str]) -> None:
    # Beside the backup, as the system's temporary folder is often small.
    with TemporaryDirectory(".partial", f"{file.name}.", file.parent) as scratch:
        partial, copy = Path(scratch, "backup"), Path(scratch, "copy")
        partial.touch(0o600)  # it holds what visitors said
        with ZipFile(
            partial, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as zipped:
            zipped.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            for path, member in members.items():
                with closing(StoreFile(path)) as store:
                    store.copy_to(copy)
                zipped.write(copy, member)
                copy.unlink()
                if (origin := Path(f"{path}{ORIGIN}")).is_file():
                    zipped.write(origin, member + ORIGIN)
        publish(partial, file)
