"""Multi-turn question answering over your documents, in Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rag_dialog.dialogue.bot import Bot
    from rag_dialog.dialogue.conversation import Conversation
    from rag_dialog.dialogue.items.context import DYNAMIC_PROMPT, EXIT_REASON, Context
    from rag_dialog.dialogue.items.declarations import InfoItem
    from rag_dialog.dialogue.loading import load_bot
    from rag_dialog.dialogue.node import MultiTurnNode
    from rag_dialog.dialogue.references.reference import Reference
    from rag_dialog.dialogue.reply import Reply, Status
    from rag_dialog.dialogue.scope import Script
    from rag_dialog.errors import OutcomeUnknownError, RagDialogError, UsageError
    from rag_dialog.knowledge.base import KnowledgeBase
    from rag_dialog.knowledge.sections import Source

__all__ = [
    "DYNAMIC_PROMPT",
    "EXIT_REASON",
    "Bot",
    "Context",
    "Conversation",
    "InfoItem",
    "KnowledgeBase",
    "MultiTurnNode",
    "OutcomeUnknownError",
    "RagDialogError",
    "Reference",
    "Reply",
    "Script",
    "Source",
    "Status",
    "UsageError",
    "load_bot",
]

# Each is imported on first use, so that importing the package loads neither FAISS nor a model.
_MODULES = {
    "Bot": "dialogue.bot",
    "Context": "dialogue.items.context",
    "Conversation": "dialogue.conversation",
    "DYNAMIC_PROMPT": "dialogue.items.context",
    "EXIT_REASON": "dialogue.items.context",
    "InfoItem": "dialogue.items.declarations",
    "KnowledgeBase": "knowledge.base",
    "MultiTurnNode": "dialogue.node",
    "OutcomeUnknownError": "errors",
    "RagDialogError": "errors",
    "Reference": "dialogue.references.reference",
    "Reply": "dialogue.reply",
    "Script": "dialogue.scope",
    "Source": "knowledge.sections",
    "Status": "dialogue.reply",
    "UsageError": "errors",
    "load_bot": "dialogue.loading",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
