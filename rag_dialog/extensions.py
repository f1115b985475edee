"""What a plugin declares, and how installed plugins are found. See docs/plugins.md."""

from __future__ import annotations

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from rag_dialog.models.chat import open_llm
from rag_dialog.progress import counting

if TYPE_CHECKING:
    from fastapi import APIRouter

__all__ = ["Command", "FlowFile", "Plugin", "counting", "open_llm"]

logger = logging.getLogger(__name__)

GROUP = "rag_dialog.plugins"


class _Flow(Protocol):
    """The shape of `rag_dialog.flows.Flow`, whose package loads plugins and so imports this."""

    def start(self, turn: Any) -> None: ...

    def step(self, turn: Any) -> None: ...


@dataclass(frozen=True)
class FlowFile:
    """What a plugin makes of a file."""

    flow: _Flow
    knowledge: Sequence[Path] = ()
    """Each file or folder becomes one of the bot's knowledge bases, in this order."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Defaults for the bot's."""


@dataclass(frozen=True)
class Command:
    summary: str
    add_arguments: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int]


@dataclass(frozen=True, kw_only=True)
class Plugin:
    files: Mapping[str, Callable[[Path, Sequence[Path], Mapping[str, object]], FlowFile]] = field(
        default_factory=dict
    )
    """By suffix. Each is given the file, where to look for knowledge, and the user's settings."""
    commands: Mapping[str, Command] = field(default_factory=dict)
    routes: Sequence[Callable[[Any], APIRouter]] = ()
    """Each is given the `Service` when a server starts. The server's own routes come first."""


@cache
def installed() -> Plugin:
    """All of them as one. A plugin that is broken is reported, and the rest still work."""
    plugins: list[Plugin] = []
    for entry in sorted(entry_points(group=GROUP), key=lambda each: each.name):
        try:
            plugin = entry.load()
        except Exception as error:
            logger.warning("The plugin '%s' cannot be loaded: %r.", entry.name, error)
            continue
        if not isinstance(plugin, Plugin):
            logger.warning("The plugin '%s' is not a Plugin, and is left out.", entry.name)
            continue
        for name in (*plugin.files, *plugin.commands):
            if any(name in (*other.files, *other.commands) for other in plugins):
                logger.warning("The plugin '%s' takes '%s' over from another.", entry.name, name)
        plugins.append(plugin)
    return Plugin(
        files={suffix.lower(): read for each in plugins for suffix, read in each.files.items()},
        commands={name: command for each in plugins for name, command in each.commands.items()},
        routes=[make for each in plugins for make in each.routes],
    )
