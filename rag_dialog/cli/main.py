"""Parses the command line, and turns errors into messages and exit codes."""

import gc
import io
import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version

from rag_dialog.cli import (
    backup,
    calibrate,
    chat,
    evaluate,
    index,
    lessons,
    mcp,
    prepare,
    reembed,
    remove,
    restore,
    search,
    serve,
    show,
    teach,
    tune,
)
from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.extensions import Command, installed

_COMMANDS = {
    "chat": chat,
    "serve": serve,
    "mcp": mcp,
    "index": index,
    "search": search,
    "show": show,
    "remove": remove,
    "reembed": reembed,
    "backup": backup,
    "restore": restore,
    "teach": teach,
    "lessons": lessons,
    "eval": evaluate,
    "calibrate": calibrate,
    "tune": tune,
    "prepare": prepare,
}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="rag-dialog",
        description="Multi-turn question answering over your documents, in Chinese and English.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=version("rag-dialog"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    own = {n: Command(m.__doc__ or "", m.add_arguments, m.run) for n, m in _COMMANDS.items()}
    for name, command in {**own, **installed().commands, **own}.items():  # no plugin hides one
        summary = command.summary
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_arguments(added)
        added.set_defaults(run=command.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(50_000)  # at 700, collecting takes a good part of the imports and of each turn
    logging.basicConfig(format="rag-dialog: %(message)s", level=logging.WARNING)
    logging.getLogger("huggingface_hub.utils._http").setLevel(
        logging.ERROR
    )  # a line for each retry
    options = make_parser().parse_args(arguments)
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
