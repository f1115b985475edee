"""Talk to a bot."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import TextIO

from rag_dialog.cli.options import add_answering_bot, add_items, add_json, make_bot
from rag_dialog.errors import RagDialogError, UsageError


def add_arguments(parser: ArgumentParser) -> None:
    add_answering_bot(parser)
    add_items(parser)
    parser.add_argument("--trace", action="store_true", help="show each turn's nodes and items")
    add_json(parser)


def run(options: Namespace) -> int:
    """A line of a script that fails is reported, the rest are answered, and the exit code says."""
    from rag_dialog.models.preloading import preloading

    with preloading() as _models:
        return _chat(options)


def _chat(options: Namespace) -> int:
    from rag_dialog.cli.talk import HELP, Talk

    interactive, output = sys.stdin.isatty(), sys.stdout
    with redirect_stdout(sys.stderr):  # a tree may print
        bot = make_bot(options)
        if interactive:
            print(HELP, end="\n\n", file=sys.stderr)
        talk, code = Talk(bot, options, output), 0
        lines = _typed_lines(output) if interactive else _piped_lines()
        for number, line in enumerate(lines, start=1):
            if line.strip() in ("/quit", "/exit"):
                break
            try:
                talk.take(line)
            except RagDialogError as error:
                where = "" if interactive else f"rag-dialog: line {number}: "
                print(f"{where}{error}", file=sys.stderr)
                code = max(code, 2 if isinstance(error, UsageError) else 1)
    return 0 if interactive else code


def _piped_lines() -> Iterator[str]:
    """Line by line, so that a program can wait for each reply."""
    from rag_dialog.textfiles import read_lines

    return read_lines(sys.stdin.buffer)


def _typed_lines(output: TextIO) -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(
        output=create_output(output if output.isatty() else None, always_prefer_tty=True)
    )
    while True:
        try:
            line = session.prompt("> ")
        except EOFError:
            return
        if line.strip():
            yield line
