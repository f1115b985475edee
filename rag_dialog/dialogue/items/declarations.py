"""An item and an intent as their author declares them."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from rag_dialog.dialogue.items.context import item_name
from rag_dialog.errors import UsageError

Kind = Literal[
    "text", "date", "time", "datetime", "number", "phone", "code", "person", "name", "place"
]

MOST_OPTIONS = 5000


@dataclass(frozen=True, eq=False)
class InfoItem:
    """A value to be taken from the user's words. See docs/items.md."""

    name: str
    constraint: str = ""
    _: KW_ONLY
    options: Sequence[str] | Mapping[str, str] = ()
    """A mapping gives each option a description."""
    synonyms: Sequence[str] = ()
    kind: Kind | None = None
    """By default it is told from the name and the constraint."""
    explicit: bool = False
    implicit: bool = False
    repeat: bool = False
    incremental: bool = False
    json: bool = False
    open_ended: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", item_name(self.name))
        for key, texts in (("options", self.options), ("synonyms", self.synonyms)):
            listed = isinstance(texts, list | tuple | Mapping)
            if not listed or not all(isinstance(text, str) and text.strip() for text in texts):
                raise UsageError(f"The {key} of {{{self.name}}} must be a list of texts.")
        if len(self.options) > MOST_OPTIONS:
            raise UsageError(f"{{{self.name}}} may have {MOST_OPTIONS:,} options at most.")
        if not isinstance(self.constraint, str):
            raise UsageError(f"The constraint of {{{self.name}}} must be a text.")
        if self.kind not in (None, *get_args(Kind)):
            raise UsageError(f"The kind of {{{self.name}}} is one of {', '.join(get_args(Kind))}.")
        if self.explicit and self.implicit:
            raise UsageError(f"{{{self.name}}} cannot be both explicit and implicit.")


@dataclass(frozen=True)
class Intent:
    """What a user may want, in prose. Only an LLM reads the constraint."""

    text: str
    constraint: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise UsageError(f"An intent is a text, such as 'wants to cancel', not {self.text!r}.")
