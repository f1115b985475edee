"""The module that a Python dialogue tree imports. See docs/trees.md."""

from rag_dialog.plugins.tree.dialect import ChatTree

__all__ = ["ChatTree"]
