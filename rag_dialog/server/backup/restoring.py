"""Puts the stores of a backup where `serve` will look for them."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from rag_dialog.errors import RagDialogError, UsageError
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
from rag_dialog.sql.database import check_format


def restore(file: Path, bots: Sequence[Places], may_rename: bool) -> list[Path]:
    """Gives the stores that were made. All are checked and unpacked before any is put in place."""
    if not file.is_file():
        raise UsageError(f"There is no file '{file}'.")
    with file.open("rb") as stream:
        try:
            zipped = ZipFile(stream)
            manifest = _read_manifest(zipped)
        except Exception as error:  # zipfile raises many kinds
            cause = "its manifest is unreadable" if isinstance(error, ValidationError) else error
            cause = str(cause) or "it ends too soon"
            raise RagDialogError(
                f"{file} is damaged, or is no backup ({cause}). Nothing was restored."
            ) from error
        check_format(f"The backup {file}", manifest.format_version, FORMAT_VERSION)
        targets = _targets(_pair(manifest.bots, bots, may_rename))
        try:
            _unpack(zipped, targets)
        except OSError as error:
            raise RagDialogError(f"Cannot restore {file}: {error}.") from error
    return list(targets)


def _read_manifest(zipped: ZipFile) -> Manifest:
    names = set(zipped.namelist())
    for name in names:  # `testzip` passes some wrong lengths that unpacking does not
        _extract(zipped, name, Path(os.devnull))
    if MANIFEST not in names:
        raise BadZipFile(f"it has no {MANIFEST}")
    manifest = Manifest.model_validate_json(zipped.read(MANIFEST))
    for bot in manifest.bots:
        for missing in {*bot.indexes, bot.conversations} - {None, *names}:
            raise BadZipFile(f"it has no {missing}")
    return manifest


def _pair(
    saved: Sequence[SavedBot], bots: Sequence[Places], may_rename: bool
) -> list[tuple[SavedBot, Places]]:
    by_name = {bot.name: bot for bot in bots}
    if by_name.keys() == {each.name for each in saved}:
        return [(each, by_name[each.name]) for each in saved]
    if may_rename and len(saved) == len(bots) == 1:
        [old], [new] = saved, bots
        # Conversations are kept by name, so a name that was chosen must not be dropped by a slip.
        if old.name == old.own_name or new.name != new.own_name:
            return [(old, new)]
    held, given = (", ".join(f"'{bot.name}'" for bot in each) for each in (saved, bots))
    raise UsageError(
        f"The backup is of {held}, not of {given}. After the backup's file, give the bots or the "
        "--index that you will serve, with any --name."
    )


def _targets(pairs: Sequence[tuple[SavedBot, Places]]) -> dict[Path, tuple[str, Kind]]:
    """Each file to make, with the member that it is made of."""
    found = {}
    for member, folder, kind in (store for pair in pairs for store in _stores(*pair)):
        if member is None:
            continue
        if folder is None:
            raise UsageError(f"A backup's {kind.word} can be restored only into a folder.")
        found[folder / kind.file_name, member] = kind
    targets = {path: (member, kind) for (path, member), kind in found.items()}
    if not len(found) == len(targets) == len({member for _, member in found}):
        raise UsageError("The bots must share the same stores as when they were backed up.")
    for path in targets:
        _check_free(path)
    return targets


def _stores(saved: SavedBot, bot: Places) -> Iterator[tuple[str | None, Place, Kind]]:
    if len(saved.indexes) != len(bot.indexes):
        raise UsageError(
            f"The backup has {len(saved.indexes)} index(es) of '{saved.name}', and this bot has "
            f"{len(bot.indexes)}. Name the bot as you do for `serve`."
        )
    for member, folder in zip(saved.indexes, bot.indexes, strict=True):
        yield member, folder, INDEX
    yield saved.conversations, bot.conversations, CONVERSATIONS


def _check_free(path: Path) -> None:
    """SQLite would apply the log of an earlier store to the restored one."""
    if path.exists() or Path(f"{path}-wal").exists():
        raise UsageError(
            f"{path.parent} already holds {path.name}, so nothing was restored. "
            f"Stop the server, and move {path.name}* out of that folder."
        )


def _unpack(zipped: ZipFile, targets: dict[Path, tuple[str, Kind]]) -> None:
    with ExitStack() as stack:
        unpacked = {}
        for path, (member, kind) in targets.items():
            path.parent.mkdir(0o700 if kind is CONVERSATIONS else 0o777, True, exist_ok=True)
            scratch = TemporaryDirectory(".partial", f"{path.name}.", path.parent)
            unpacked[path] = copy = Path(stack.enter_context(scratch), path.name)
            copy.touch(kind.mode)
            _extract(zipped, member, copy)
            with closing(StoreFile(copy)) as store:
                check_format(f"The backup's {member}", store.format_version(), kind.format_version)
        for path in targets:
            _check_free(path)  # a server may have started meanwhile
        for path, (member, _) in targets.items():
            if member + ORIGIN in zipped.namelist():
                _extract(zipped, member + ORIGIN, Path(f"{path}{ORIGIN}"))
            publish(unpacked[path], path)


def _extract(zipped: ZipFile, member: str, target: Path) -> None:
    with zipped.open(member) as source, target.open("wb") as stream:
        shutil.copyfileobj(source, stream)
