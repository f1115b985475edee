"""Shows results in a terminal. Documents and messages are shown as text, never as markup."""

import json
import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rag_dialog.dialogue.compose.quote import cite
from rag_dialog.dialogue.reply import Reply, Status
from rag_dialog.dialogue.state import Explanation, Visit
from rag_dialog.dialogue.texts import saying
from rag_dialog.knowledge.sections import PATH_SEPARATOR, Source
from rag_dialog.retrieval.findings import Candidate

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CITATION = re.compile(rf"\n\n((?:{'|'.join(saying('say.citation').values())}).*)")
_WIDTH_OF_A_FILE = 160


def make_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    return console


def harmless(text: str) -> str:
    """Without the characters that would drive the terminal."""
    return _CONTROL.sub("", text)


def place(found: Source | Candidate) -> str:
    if isinstance(found, Source):
        plain = cite(found.model_copy(update={"url": None}), "en")
        return harmless(f"{plain} {found.url}" if found.url else plain)
    path = PATH_SEPARATOR.join(found.headings)
    return harmless(f"{path} ({found.document})" if path else found.id)


def show_table(console: Console, rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in rows[0]:
        table.add_column(name, overflow="fold")
    for row in rows[1:]:
        table.add_row(*(Text(harmless(cell)) for cell in row))
    console.print(table)


def show_reply(console: Console, reply: Reply) -> None:
    from rich.markdown import Markdown

    text = harmless(reply.text)
    if reply.sources:
        body, *cited = _CITATION.split(text, maxsplit=1)
        # Markdown would drop anything that looks like a tag, such as "press <Enter>".
        console.print(Text(body) if re.search(r"<\S", body) else Markdown(body, hyperlinks=False))
        citation, rest = cited or ("", "")
        if citation:
            console.print(f"\n{citation}", style="cyan")
        for source in (each for each in reply.sources[1:] if each.id not in reply.cited):
            console.print(f"  + {place(source)}", style="dim")
        if rest:
            console.print(rest.removeprefix("\n"))
    else:
        console.print(text, style="yellow" if reply.status == Status.NOT_FOUND else None)
    console.print()


def describe_trace(visits: Sequence[Visit]) -> str:
    lines = []
    for visit in visits:
        lines.append(f"  {visit.node}")
        for change in visit.changes:
            value = f"= {json.dumps(change.value, ensure_ascii=False)}"
            lines.append(f"    {{{change.item}}} {'cleared' if change.cleared else value}")
    return harmless("\n".join(lines))


def show_explanation(console: Console, why: Explanation | None) -> None:
    if why is None:
        console.print("There is no reply to explain yet.\n")
        return
    console.print(f"Rule: {why.rule or 'not recorded'}.")
    if not (why.candidates or why.intents):
        console.print("No section was considered.\n")
        return
    console.print(f"Score {why.score:.2f}, threshold {why.threshold:.2f} ({why.threshold_basis}).")
    signals = ["score", "similarity", "keywords", "history", "reranker"]
    rows = [[*signals, "section"]]
    for candidate in why.candidates:
        values = [getattr(candidate, signal) for signal in signals]
        rows.append([*("-" if v is None else f"{v:.2f}" for v in values), place(candidate)])
    show_table(console, rows)
    console.print()
