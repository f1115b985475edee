"""Takes the lines of a chat, and shows what comes of each."""

import re
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import TextIO

from rag_dialog.cli.display import (
    describe_trace,
    harmless,
    make_console,
    show_explanation,
    show_reply,
)
from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.conversation import Conversation
from rag_dialog.dialogue.reply import Reply
from rag_dialog.errors import UsageError

HELP = "/new starts again, /why explains the last reply, /quit or Ctrl-D leaves."


class Talk:
    def __init__(self, bot: Bot, options: Namespace, output: TextIO) -> None:
        self._bot, self._options, self._output = bot, options, output
        self._chat = self._start()

    def take(self, line: str) -> None:
        match line.strip():
            case "/help":
                print(HELP, file=sys.stderr)
            case "/new":
                self._chat = self._start()
            case "/why":
                self._explain()
            case command if re.fullmatch("/[A-Za-z]+", command):
                raise UsageError(f"{command} is not a command. {HELP}")
            case _ if "\ufffd" in line or "\0" in line:
                raise UsageError("The message is not UTF-8 text; save the input as UTF-8.")
            case _:
                self._send(line)

    def _start(self) -> Conversation:
        chat = self._bot.conversation(items=dict(self._options.items or ()))
        self._show(chat, chat.opening)
        return chat

    def _send(self, line: str) -> None:
        """Text is shown as it comes if it comes slowly, which is when an LLM writes it."""
        chat, ended = self._chat, self._chat.end_reason
        live = self._bot._services.generator is not None and not self._options.json
        try:
            for piece in chat.stream(line):
                if isinstance(piece, Reply):
                    self._show(chat, piece, streamed=live)
                elif live:
                    print(harmless(piece), end="", file=self._output, flush=True)
        except UsageError:
            if not ended:  # which is no fault of a script that has lines left
                raise
            print("The conversation has ended. /new starts another.", file=sys.stderr)

    def _show(self, chat: Conversation, reply: Reply | None, streamed: bool = False) -> None:
        if self._options.trace:
            print(describe_trace(chat.trace()), file=sys.stderr)
        if reply is None:
            return
        with redirect_stdout(self._output):
            if self._options.json:
                print(reply.model_dump_json(), flush=True)
                return
            if sys.stdout.isatty() and not streamed:
                show_reply(make_console(), reply)
            else:
                print("" if streamed else reply.text, end="\n\n", flush=True)
        if reply.structured_output is not None:
            print(harmless(f"[structured output] {reply.structured_output}\n"), file=sys.stderr)
        if chat.end_reason:
            print(f"[{chat.end_reason}] /new starts again.", file=sys.stderr)

    def _explain(self) -> None:
        why = self._chat.why()
        with redirect_stdout(self._output):
            if self._options.json:
                print(why.model_dump_json() if why else "null", flush=True)
            else:
                show_explanation(make_console(), why)
