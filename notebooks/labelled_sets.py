"""Finds the labelled questions that a notebook measures, and says whose they are."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from IPython.display import Markdown, display

_ROOT = Path(__file__).resolve().parents[1]
_HEADING = "### People's own questions"


class LabelledSet(NamedTuple):
    documents: Path | None
    """None for the first-aid bot."""
    conversations: list[Path]


def choose(documents: str, otherwise: str) -> LabelledSet:
    """The set with these documents in $DATA, or else the bundled turns that match `otherwise`."""
    if not (data := os.environ.get("DATA")):
        reason = "`DATA` is not set"
    else:
        source = _ROOT / Path(data).expanduser() / documents
        conversations = source.with_name("dev.jsonl")
        if source.is_file() and conversations.is_file():
            display(Markdown(f"**Measuring people's own questions**, from `{source.parent.name}`."))
            return LabelledSet(source, [conversations])
        reason = f"`{source.parent}` lacks `{source.name}` or `{conversations.name}`"
    display(
        Markdown(
            f"{reason}, so these figures on people's own questions are **recorded** in "
            f"`docs/benchmarks.md`, and not measured now.\n\n{_recorded_table()}\n"
            "**The cells below measure model-written questions instead**, on the first-aid bot."
        )
    )
    return LabelledSet(None, sorted((_ROOT / "knowledge/evaluation").glob(otherwise)))


def _recorded_table() -> str:
    page = (_ROOT / "docs/benchmarks.md").read_text("utf-8")
    tables: list[str] = re.findall(r"(?:^\|.*\n)+", page[page.index(_HEADING) :], re.MULTILINE)
    return tables[0]
