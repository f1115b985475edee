"""The question that a flow puts when a message may mean several of its options or intents."""

from rag_dialog.dialogue.items.slot_filling import Understood
from rag_dialog.dialogue.references.wording import which_of
from rag_dialog.text.language import Language


def clarification(understood: Understood, language: Language) -> str:
    """Empty if nothing is in doubt. If the reply ends with it, the next message may answer it."""
    doubts = understood._extraction.doubts
    return which_of(doubts, language) if doubts else ""
