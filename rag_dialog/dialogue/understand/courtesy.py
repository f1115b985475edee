"""Recognises words that are nothing but a greeting, thanks, goodbye or "OK"."""

from typing import Literal

from rag_dialog.text.language import normalize, plain_words
from rag_dialog.text.lexicon import cue

Courtesy = Literal["thanks", "goodbye", "greeting", "acknowledgement"]


def recognise_courtesy(text: str) -> Courtesy | None:
    """None if it says anything more, as in "thanks, and for how long?". Thanks outrank the rest."""
    rest, found = plain_words(text), list[Courtesy]()
    kinds: dict[Courtesy, str] = {
        "thanks": "courtesy.thanks",
        "goodbye": "courtesy.goodbye",
        "greeting": "courtesy.greeting",
        "acknowledgement": "courtesy.acknowledgement",
    }
    asks = "?" in normalize(text) or cue("courtesy.asking").match(rest)  # "is that OK"
    for kind, name in kinds.items():
        rest, count = cue(name).subn(" ", rest)
        found += [kind] * count
    if not found or cue("courtesy.filler").sub("", rest).strip():
        return None
    return None if asks and found[0] != "greeting" else found[0]
