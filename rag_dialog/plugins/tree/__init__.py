"""Runs dialogue trees that are written in the ChatTree dialect."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rag_dialog.extensions import Command, FlowFile, Plugin
from rag_dialog.plugins.tree import commands


def _open(path: Path, knowledge: Sequence[Path], settings: Mapping[str, object]) -> FlowFile:
    from rag_dialog.plugins.tree.runtime import open_tree  # every command loads this module

    return open_tree(path, knowledge, settings)


plugin = Plugin(
    files={".py": _open, ".xmind": _open},
    commands={
        "tree": Command("Check or draw a dialogue tree.", commands.add_arguments, commands.run)
    },
)
