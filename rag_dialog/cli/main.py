"""Parses the command line, and turns errors into messages and exit codes."""

import io
import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from rag_dialog.cli import calibrate, chat, evaluate, index, reembed, remove, search, show
from rag_dialog.errors import RagDialogError, UsageError

_COMMANDS = {
    "chat": chat,
    "index": index,
    "search": search,
    "show": show,
    "remove": remove,
    "reembed": reembed,
    "eval": evaluate,
    "calibrate": calibrate,
}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="rag-dialog",
        description="Multi-turn question answering over your documents, in Chinese and English.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = make_parser().parse_args(arguments)
    logging.basicConfig(format="rag-dialog: %(message)s", level=logging.WARNING)
    try:
        return int(options.run(options))
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (RagDialogError, OSError) as error:
        print(f"rag-dialog: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
