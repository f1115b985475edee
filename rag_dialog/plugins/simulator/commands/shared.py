"""The flags and the output that the actions have in common."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rag_dialog.plugins.simulator.acts.domain import Domain
    from rag_dialog.plugins.simulator.acts.outcomes import Summary

_SETTINGS = (
    *("max_turn", "slot_error", "slot_error_mode", "intent_error"),
    *("stack", "patience", "most_acts"),
)


def add_common(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="0 by default")
    add("--fail-under", type=_share, metavar="SHARE", help="exit with 1 if success is below this")
    add("--json", action="store_true", help="print JSON")


def add_episodes(parser: ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--episodes", type=int, default=default, metavar="N", help=f"{default} by default"
    )


def add_domain(parser: ArgumentParser, episodes: int) -> None:
    add = parser.add_argument
    add(
        "--data", default="hospital-en", metavar="DIR", help="or hospital-en (default), hospital-zh"
    )
    add("--goals", metavar="FILE", help="in place of its goals.json")
    add("--kb", metavar="FILE", help="in place of its kb.json")
    add("--phase", default="all", choices=("all", "train", "test", "unseen"), help="which goals")
    add_episodes(parser, episodes)
    add("--transcripts", type=output_file, metavar="FILE", help="keep the failures, as JSON Lines")
    add("--max-turn", type=int, metavar="N", help="of both sides; 40 by default")
    add("--patience", type=int, metavar="N", help="the repeats at which a stack user leaves")
    add("--most-acts", type=int, metavar="N", help="that a stack user says at once")


def add_user(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--slot-error", type=_share, metavar="P", help="the chance that a value is misheard")
    add("--slot-error-mode", type=int, metavar="N", help="0 value, 1 any, 2 slot, 3 deleted")
    add("--intent-error", type=_share, metavar="P", help="the chance that an act is misheard")
    add("--stack", action="store_true", default=None, help="a user whose agenda is a true stack")
    add("--defect", action="append", metavar="NAME", help="keep one of TC-Bot's, or `all`")


def add_bot(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--index", action="append", metavar="DIR", help="an index to answer from")
    add("--knowledge", action="append", metavar="DIR", help="where a tree's bases are looked up")
    add("--threshold", type=float, metavar="X", help="the bot's")
    add("--no-rerank", dest="rerank", action="store_false", default=None, help="skip the reranker")
    add("--llm", metavar="NAME", help="the bot's, as provider:name")
    add("--llm-url", metavar="URL", help="of its server")
    add("--user-llm", metavar="NAME", help="words the user's messages")
    add("--user-llm-url", metavar="URL", help="of its server")


def given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def bot_settings(options: Namespace) -> dict[str, Any]:
    """A simulation's conversations are never stored among real ones."""
    named = given(options, "index", "knowledge", "threshold", "rerank", "llm", "llm_url")
    return {**named, "conversations": None, "progress": True}


def user_settings(options: Namespace) -> dict[str, Any]:
    from rag_dialog.plugins.simulator.acts.settings import DEFECTS

    named = set(options.defect or ())
    defects = named - {"all"} | DEFECTS if "all" in named else named
    return {**given(options, *_SETTINGS), "defects": defects}


def open_domain(options: Namespace) -> Domain:
    from rag_dialog.plugins.simulator.acts.domain import load_domain

    return load_domain(options.data, goals=options.goals, kb=options.kb).during(options.phase)


def output_file(text: str) -> Path:
    """It is checked before the work, and written after it."""
    with suppress(OSError):
        if not (path := Path(text)).is_dir() and path.parent.is_dir():
            return path
    raise ArgumentTypeError(f"'{text:.200}' must be a file in a folder that exists")


def finish(summary: Summary, options: Namespace, **more: object) -> int:
    figures = summary.model_dump(exclude={"failures"})
    if options.json:
        print(json.dumps(figures | more))
    else:
        passes = {f"pass^{k}": share for k, share in figures.pop("pass_k").items()}
        show(figures | passes)
        for failure in summary.failures[:1]:
            hint = "" if options.transcripts else " --transcripts FILE keeps them all."
            print(f"The first failure: {failure.fault!r}.{hint}", file=sys.stderr)
    if options.transcripts:
        lines = (f"{each.model_dump_json(exclude_defaults=True)}\n" for each in summary.failures)
        options.transcripts.write_text("".join(lines), "utf-8")
    return verdict(summary.success_rate, options)


def show(figures: Mapping[str, object]) -> None:
    for name, value in figures.items():
        shown = f"{value:.3f}" if isinstance(value, float) else "-" if value is None else value
        print(f"{name.replace('_', ' '):24}{shown}")


def verdict(share: float, options: Namespace) -> int:
    if options.fail_under is None or share >= options.fail_under:
        return 0
    print(f"rag-dialog: {share:.4f} is under --fail-under {options.fail_under}.", file=sys.stderr)
    return 1


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text)) <= 1:
            return share
    raise ArgumentTypeError(f"expected a number from 0 to 1, not '{text}'")
