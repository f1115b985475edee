"""Have the user book with a real bot, in words."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from datetime import date, datetime, time

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.commands import shared

_KEY = "RAG_DIALOG_KEY"
_PASSED = (
    *("episodes", "seed", "tries", "speech", "today", "timeout"),
    *("max_turn", "patience", "most_acts", "user_llm", "user_llm_url"),
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("bot", metavar="BOT", help=f"a tree, a TOML file, or a server's URL with its key in {_KEY}")
    add("--speech", metavar="FILE", help="in place of the domain's speech.json")
    add("--tries", type=int, metavar="K", help="episodes for each goal; 4 by default")
    add("--timeout", type=float, metavar="SECONDS", help="for a reply; 60 by default")
    add("--today", type=date.fromisoformat, metavar="YYYY-MM-DD", help="for the same run every day")
    shared.add_domain(parser, episodes=100)
    shared.add_bot(parser)


def run(options: Namespace) -> int:
    from rag_dialog import load_bot
    from rag_dialog.plugins.simulator.acts.outcomes import check_episodes
    from rag_dialog.plugins.simulator.booking import simulate_bot
    from rag_dialog.plugins.simulator.text.speech_file import read_speech

    check_episodes(options.episodes)  # a wrong call fails before a model loads
    read_speech(domain := shared.open_domain(options), options.speech)
    bot, settings = options.bot, shared.bot_settings(options)
    remote = bot.lower().startswith(("http://", "https://"))
    if remote and (flags := settings.keys() - {"conversations", "progress"}):
        raise UsageError(f"A server's bot has its own settings, such as `{min(flags)}`.")
    if options.today:
        settings["clock"] = lambda: datetime.combine(options.today, time(10)).astimezone()
    with redirect_stdout(sys.stderr):  # a tree may print
        summary = simulate_bot(
            bot if remote else load_bot(bot, **settings),
            domain,
            key=os.environ.get(_KEY, "").strip(),
            progress=True,
            **shared.given(options, *_PASSED),
        )
    return shared.finish(summary, options)
