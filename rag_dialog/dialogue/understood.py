"""What a turn has made of its message."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from rag_dialog.dialogue.items.declarations import Intent
from rag_dialog.dialogue.scope import Script
from rag_dialog.dialogue.understand.extract.extractor import Extraction


@dataclass(frozen=True)
class Understood:
    values: dict[str, JsonValue]
    """By the items' names, without braces."""
    evidence: dict[str, str]
    """For each value, the user's words or those of the offer that they accepted."""
    intents: Sequence[Intent]
    declined: bool
    """Whether the user will not or cannot give the item that was waiting."""
    wants_person: bool
    """This and the next give way to any script or intent that matched."""
    wants_to_stop: bool
    _scripts: Sequence[Script] = field(repr=False)
    _extraction: Extraction = field(repr=False)
    _heard_for: frozenset[str] = field(repr=False)
