"""Serve one bot or several over HTTP, with a chat page."""

import os
import re
import sys
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rag_dialog.cli.options import (
    BOT_HELP,
    add_answering,
    add_conversation_store,
    bot_name,
    make_bot,
    read_settings,
)
from rag_dialog.errors import UsageError

_OPTIONS = (
    "anonymous",
    "origins",
    "review",
    "log_text",
    "rate",
    "workers",
    "queue",
    "handover_url",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("bots", nargs="*", metavar="BOT", help=f"{BOT_HELP}; NAME=BOT gives it another name")
    add("--trees", action="append", metavar="DIR", help="serve each main tree in this folder")
    add("--host", default="127.0.0.1", help="any but loopback needs keys, or --anonymous")
    add("--port", type=int, default=8000, metavar="N", help="8000 by default; 0 takes a free one")
    add("--name", help="of the page, and of a server's only bot; by default BOT's")
    add("--anonymous", action="store_true", help="let anybody who can reach it chat with no key")
    add("--origin", dest="origins", action="append", metavar="URL", help="a site that may call it")
    add("--review", action="store_true", help="list the questions that failed, for admins")
    add("--handover-url", metavar="URL", help="a webhook that is told when a person is wanted")
    add("--log-text", action="store_true", help="log messages and replies")
    add("--rate", type=int, metavar="N", help="requests a minute, for each key or address")
    add("--workers", type=int, metavar="N", help="how many turns run at once")
    add("--queue", type=int, metavar="N", help="how many more may wait")
    add_conversation_store(parser)
    add_answering(parser)
    parser.epilog = (
        "Keys go in RAG_DIALOG_CHAT_KEYS and RAG_DIALOG_ADMIN_KEYS, between commas, "
        "and the webhook's secret in RAG_DIALOG_HANDOVER_SECRET."
    )


def run(options: Namespace) -> int:
    from rag_dialog.server import running
    from rag_dialog.server.loading import load_named, name_sources
    from rag_dialog.server.options import ADMIN_KEYS, CHAT_KEYS, HANDOVER_SECRET, Options

    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    given["handover_secret"] = os.environ.get(HANDOVER_SECRET, "").strip() or None
    keys = {"chat_keys": _keys(CHAT_KEYS), "admin_keys": _keys(ADMIN_KEYS)}
    named = name_sources(options.bots, options.trees or ())
    several = len(named) > 1
    options.bot = next(iter(named.values()), None)
    name = "rag-dialog" if several else next(iter(named), bot_name(options))
    checked = Options.checked({"name": options.name or name, **keys, **given})
    with running.bind(options.host, options.port, checked) as listener:  # before the slow part
        _begin_in_an_empty_folder(options)
        bots = load_named(named, read_settings(options)) if several else make_bot(options)
        running.run(bots, listener, checked)
    if any(thread.name.startswith("rag-dialog-work") for thread in threading.enumerate()):
        print("rag-dialog: Some requests had not finished.", file=sys.stderr, flush=True)
        os._exit(1)  # Python would wait for them
    return 0


def _begin_in_an_empty_folder(options: Namespace) -> None:
    """Its owner then adds the documents in the console."""
    from rag_dialog.knowledge.base import KnowledgeBase

    def is_empty(place: str | Path | None) -> bool:
        folder = Path(place or "").expanduser()
        return bool(place) and folder.is_dir() and not any(folder.iterdir())

    if is_empty(options.bot):
        raise UsageError(
            f"'{options.bot}' holds no documents. To begin with none and add them in the console, "
            "give an empty folder as --index."
        )
    if not options.bot and is_empty(index := next(iter(options.index or ()), None)) and index:
        KnowledgeBase.open(index, create=True, encoder=options.encoder).close()


def _keys(variable: str) -> list[str]:
    return re.findall(r"[^,\s]+", os.environ.get(variable, ""))
