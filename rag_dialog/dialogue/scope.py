"""What holds at one point of a dialogue, whichever node is waiting."""

from dataclasses import dataclass

from rag_dialog.dialogue.items.declarations import Intent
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
