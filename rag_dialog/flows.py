"""What a flow of one's own is written with. See docs/plugins.md."""

from rag_dialog.dialogue.clarification import clarification
from rag_dialog.dialogue.items.context import item_name
from rag_dialog.dialogue.items.declarations import Intent
from rag_dialog.dialogue.items.slot_filling import Understood
from rag_dialog.dialogue.items.templates import fill, prompt_of
from rag_dialog.dialogue.outline import Topic
from rag_dialog.dialogue.plain_prompts import PlainPrompt
from rag_dialog.dialogue.references.wording import spoken_options
from rag_dialog.dialogue.reply import EndReason
from rag_dialog.dialogue.scope import Scene
from rag_dialog.dialogue.turn import Flow, Turn
from rag_dialog.errors import ConflictError
from rag_dialog.textfiles import read_text_file

__all__ = [
    "ConflictError",
    "EndReason",
    "Flow",
    "Intent",
    "PlainPrompt",
    "Scene",
    "Topic",
    "Turn",
    "Understood",
    "clarification",
    "fill",
    "item_name",
    "prompt_of",
    "read_text_file",
    "spoken_options",
]
