"""Unpack a backup for bots to be served from, here or on another machine. It overwrites nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rag_dialog.cli import backup


def add_arguments(parser: ArgumentParser) -> None:
    backup.add_arguments(parser)
    parser.epilog = "Give BOT and these flags as you will for `serve`. The paths may be new."


def run(options: Namespace) -> int:
    from rag_dialog.server.backup.restoring import restore

    # Without these the bot is the first-aid one, which must not be given another's stores.
    may_rename = bool(options.bots or options.trees or options.index)
    for store in restore(Path(options.file).expanduser(), backup.locate(options), may_rename):
        print(f"restored  {store}")
    return 0
