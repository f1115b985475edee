"""Compares the kind of value that a message asks for, such as a price, with what a row has."""

from rag_dialog.retrieval.rows.choices import Choice
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_IN_FIGURES = {"rows.price", "rows.size", "rows.count"}
_KINDS = _IN_FIGURES | {"rows.date", "rows.duration", "rows.contact", "rows.place", "rows.person"}


def kind_signals(choice: Choice) -> dict[str, bool]:
    _, table, row = choice.placed[0]
    asked, words = _asked_for(choice), fold(table.in_words(row))
    held = {kind for kind in asked if cue(kind).search(words)}
    # A bare figure may be any of these. The first column only numbers the rows.
    figures = any(cell.replace(".", "").replace(",", "").isdigit() for cell in row.cells[1:])
    possible = (asked - held) & _IN_FIGURES if figures else set()
    return {
        "kind_held": bool(held),
        "kind_possible": bool(possible),
        "kind_lacking": bool(asked - held - possible),
    }


def _asked_for(choice: Choice) -> set[str]:
    """A value that the message gives, such as "Monday" or a row's name, is not asked for."""
    message = choice.grid.message
    given = [
        token
        for at, token in enumerate(message.tokens)
        if at in choice.places or token.form[0].isdigit() or cue("rows.time").fullmatch(token.form)
    ]
    return {
        kind
        for kind in _KINDS
        for found in cue(kind).finditer(fold(message.text))
        if not any(each.start < found.end() and found.start() < each.end for each in given)
    }
