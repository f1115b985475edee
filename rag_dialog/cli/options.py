"""The flags that describe a bot, shared by the commands that run one."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rag_dialog.errors import UsageError
from rag_dialog.extensions import installed

if TYPE_CHECKING:
    from rag_dialog.dialogue.bot import Bot

BOT_HELP = "a TOML file, a tree, a document, a folder or a website (default: the first-aid bot)"
_SETTINGS = (
    *("not_found", "threshold", "top_k", "history", "rerank", "reranker", "encoder"),
    *("encoding", "knowledge", "llm", "llm_url", "llm_timeout", "rewrite", "keep_days"),
    *("llm_context", "exclude", "base_url", "max_pages"),
)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_index(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--index", required=True, metavar="DIR", help="a folder or a postgresql:// URL"
    )


def add_encoder(parser: ArgumentParser) -> None:
    parser.add_argument("--encoder", metavar="MODEL", help="a hub name or a folder")


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="of text files that are not Unicode, such as big5"
    )


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="what not to index, as in .gitignore; it can be repeated, and '' clears it",
    )
    parser.add_argument(
        "--base-url", metavar="URL", help="where a folder is published, for links in citations"
    )
    parser.add_argument("--max-pages", type=int, metavar="N", help="of a website (default: 10000)")


def add_threshold(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=float, metavar="X", help="refuse below this score, from 0 to 1"
    )


def add_conversations(parser: ArgumentParser) -> None:
    parser.add_argument("conversations", nargs="+", metavar="CONVERSATIONS", help="JSON Lines")
    parser.add_argument("--bot", metavar="BOT", help=BOT_HELP)


def add_bot_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--index",
        action="append",
        metavar="DIR",
        help="an index to answer from, or to keep BOT's in; it can be repeated",
    )
    add_where(parser)
    parser.add_argument(
        "--history",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="HOW",
        help="topics (the default), or a plain baseline: last, all or a number of messages",
    )
    parser.add_argument(
        "--no-rerank", dest="rerank", action="store_false", default=None, help="skip the reranker"
    )
    parser.add_argument("--reranker", metavar="MODEL", help="a hub name or a folder")
    add_encoder(parser)
    add_encoding(parser)
    add_source_options(parser)


def add_llm(parser: ArgumentParser) -> None:
    parser.add_argument("--llm", metavar="NAME", help="provider:name, such as ollama:qwen3")
    parser.add_argument("--llm-url", metavar="URL", help="of an OpenAI-compatible server")
    parser.add_argument("--llm-timeout", type=float, metavar="SECONDS", help="60 by default")
    parser.add_argument("--llm-context", type=int, metavar="TOKENS", help="the model's window")
    parser.add_argument(
        "--rewrite", action="store_true", default=None, help="have the LLM reword follow-ups"
    )


def add_answering_bot(parser: ArgumentParser) -> None:
    parser.add_argument("bot", nargs="?", metavar="BOT", help=BOT_HELP)
    add_answering(parser)


def add_answering(parser: ArgumentParser) -> None:
    parser.add_argument("--not-found", metavar="TEXT", help="what to say when there is no answer")
    add_contacts(parser)
    add_threshold(parser)
    parser.add_argument("--top-k", type=int, metavar="N", help="the most sources in a reply")
    add_llm(parser)
    parser.add_argument(
        "--knowledge",
        action="append",
        metavar="DIR",
        help="where a tree's knowledge bases are looked up",
    )
    add_bot_options(parser)


def add_items(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--item",
        dest="items",
        action="append",
        type=_pair,
        metavar="NAME=TEXT",
        help="an item that the conversation starts with",
    )


def add_conversation_store(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--conversations",
        dest="store",
        metavar="DIR",
        help="where they are kept: a folder or a postgresql:// URL",
    )
    parser.add_argument(
        "--keep-days",
        type=float,
        metavar="N",
        help="after a conversation's last turn (default: 30)",
    )


def add_contacts(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--contact",
        dest="contacts",
        action="append",
        type=_pair,
        metavar="NAME=TEXT",
        help="a number that the bot's texts name, such as ambulance=112",
    )


def add_where(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        type=_pair,
        metavar="NAME=TEXT",
        help="use only the sections with this metadata; of one name's values, any will do",
    )


def read_where(options: Namespace) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for name, value in options.where or ():
        where.setdefault(name, []).append(value)
    return where


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value.strip():
        raise ArgumentTypeError(f"expected NAME=TEXT, not '{text}'")
    return name.strip(), value.strip()


def _runs_a_flow(bot: str | None) -> bool:
    return Path(bot or "").suffix.lower() in (".toml", *installed().files)


def bot_name(options: Namespace) -> str:
    from rag_dialog.dialogue.names import default_name

    return default_name(options.bot or next(iter(options.index or ()), "first-aid"))


def read_settings(options: Namespace) -> dict[str, Any]:
    """The arguments of `load_bot`, but for its source."""
    given = {
        name: value for name in _SETTINGS if (value := getattr(options, name, None)) is not None
    }
    if contacts := getattr(options, "contacts", None):
        given["contacts"] = dict(contacts)
    if store := getattr(options, "store", None):
        given["conversations"] = store
    if options.where:
        given["where"] = read_where(options)
    return {"index": options.index, "progress": True, **given}


def make_bot(options: Namespace, **instead: Any) -> Bot:
    from rag_dialog.dialogue.loading import load_bot

    settings = read_settings(options) | instead
    if "knowledge" in settings and not _runs_a_flow(options.bot):
        raise UsageError("--knowledge goes with a tree. To answer from a folder, give it as BOT.")
    return load_bot(options.bot, **settings)
