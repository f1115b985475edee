"""What holds at one point of a dialogue, whichever node is waiting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.items.declarations import Intent
from rag_dialog.dialogue.references.consulting import References
from rag_dialog.dialogue.references.reference import Reference
from rag_dialog.dialogue.texts import Localized, check_text


@dataclass(frozen=True, eq=False)
class Script:
    """A prepared reply to an intent. One that is wrapped in `<` and `>` instructs the LLM."""

    intent: str
    response: Localized

    def __post_init__(self) -> None:
        Intent(self.intent)
        check_text(self.response, f"The response to '{self.intent}'")


@dataclass(frozen=True, kw_only=True)
class Scene:
    title: str = ""
    system_role: str = ""
    user_role: str = ""
    background: str = ""
    scripts: tuple[Script, ...] = ()
    references: tuple[Reference, ...] = ()
    """Beside the bot's own."""
    hidden_bases: frozenset[int] = frozenset()
    """The places, among the bot's knowledge bases, of those that are not searched here."""
    transfer: bool | None = None
    """Whether a request for a person ends the dialogue. With None it gets the bot's `handover`."""


@dataclass(frozen=True)
class TurnOptions:
    """How a flow has one message answered."""

    ctx: Context
    references: References | None = None
    judged: Sequence[str] | None = None
    """The references' intents that an LLM found in the message, if one was asked."""
    not_found: Localized | None = None
    rewrite: Callable[[str], str] | None = None
    hidden_bases: frozenset[int] = frozenset()
    optional: bool = False
    """Whether it is a remark, which needs no answer."""
    judge: Callable[[str, str, str], bool | None] | None = None
    """An LLM's word on whether a text under a title answers a question."""
