"""Copy bots' indexes and conversations into one file. Their server can keep running."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rag_dialog.cli.options import BOT_HELP, add_encoder, bot_name

if TYPE_CHECKING:
    from rag_dialog.server.backup.places import Places

_SETTINGS = "index", "conversations", "knowledge", "encoder"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the backup, which is a zip")
    add("bots", nargs="*", metavar="BOT", help=f"{BOT_HELP}; NAME=BOT gives it another name")
    add("--trees", action="append", metavar="DIR", help="each main tree in this folder")
    add("--name", help="of a server's only bot; by default BOT's")
    add("--index", action="append", metavar="DIR", help="the bot's index; it can be repeated")
    add("--conversations", metavar="DIR", help="where they are kept")
    add("--knowledge", action="append", metavar="DIR", help="where a tree's are looked up")
    add_encoder(parser)
    parser.epilog = "Give BOT and these flags as you do for `serve`. For PostgreSQL, use pg_dump."


def run(options: Namespace) -> int:
    from rag_dialog.server.backup.saving import back_up

    for store in back_up(locate(options), Path(options.file).expanduser()):
        print(f"backed up  {store}")
    return 0


def locate(options: Namespace) -> list[Places]:
    from rag_dialog.server.backup.places import locate_bot
    from rag_dialog.server.loading import name_sources, settings_by_bot

    settings = {name: value for name in _SETTINGS if (value := getattr(options, name))}
    named = name_sources(options.bots, options.trees or ())
    if len(named) > 1:
        return [locate_bot(n, named[n], own) for n, own in settings_by_bot(named, settings).items()]
    options.bot = next(iter(named.values()), None)
    name = options.name or next(iter(named), bot_name(options))
    return [locate_bot(name, options.bot, settings)]
