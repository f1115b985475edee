"""Learns what a flow would do, without running any of its author's functions or requests."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NoReturn, TypeVar, cast

from pydantic import JsonValue

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.items.context import Context, item_name
from rag_dialog.dialogue.node import MultiTurnNode
from rag_dialog.dialogue.pipeline import respond, understand
from rag_dialog.dialogue.state import State
from rag_dialog.dialogue.texts import Localized
from rag_dialog.dialogue.turn import Turn
from rag_dialog.errors import ConflictError, UsageError

T = TypeVar("T")

_SCRIPT_NODE = "#activity#execute_script"


def opening_fault(bot: Bot) -> str | None:
    """Why no conversation can begin, as far as the first condition or request shows."""
    services = bot._services
    if services.generator or not _is_ours(bot._flow):
        return None
    # A caller may give these, and so answer a question before it is asked.
    names = (
        each if isinstance(each, str) else each.name for each in services.settings.startup_items
    )
    state = State(items=dict.fromkeys(map(item_name, names), "1"))
    message, responder = understand(services, state, ""), partial(respond, services, state)
    turn = _Rehearsal(services, state, message, bot._clock(), None, responder)
    try:
        with suppress(_Halt):
            bot._flow.start(turn)
    except UsageError as error:
        return str(error)
    return None


def began(bot: Bot, state: State) -> bool:
    """Whether this conversation could be the bot's. A tree refuses another tree's position."""
    if isinstance(bot._flow, MultiTurnNode):
        return not state.plugins
    try:
        with suppress(_Halt):
            if _is_ours(bot._flow):
                bot._flow.step(cast(Turn, _SavedState(state)))
    except ConflictError:
        return False
    return True


def _is_ours(instance: object) -> bool:
    """Another package's flow may act without going through its turn."""
    return type(instance).__module__.startswith("rag_dialog.")


class _Halt(BaseException):
    """What follows cannot be known. It is no Exception, which a flow might catch."""


class _Unknown:
    """The result of a function that was not run."""

    def __bool__(self) -> NoReturn:
        raise _Halt


class _Rehearsal(Turn):
    _skipped_code = False

    def call(self, function: Callable[[Context], T]) -> T:
        if inspect.ismethod(function) and _is_ours(function.__self__):  # it only words a line
            return cast(T, super().call(function))
        self._skipped_code = True
        for name, value in _sure_assignments(function):
            self.ctx[name] = value
        return cast(T, _Unknown())

    def say(self, template: Localized) -> None:
        """With the items that skipped code would have set, a prompt might need no LLM."""
        try:
            super().say(template)
        except UsageError:
            if self._skipped_code and isinstance(template, str) and "{" in template:
                raise _Halt from None
            raise

    def note_action(self) -> None:
        """A script's action goes through `call`, and any other would really happen."""
        if _SCRIPT_NODE not in self._node.split():
            raise _Halt


class _SavedState:
    """A turn in which a flow can only load what it saved."""

    def __init__(self, state: State) -> None:
        self._plugins = state.plugins

    def load(self, plugin: str) -> tuple[int, JsonValue] | None:
        kept = self._plugins.get(plugin)
        return (kept.format_version, kept.data) if kept else None

    def __getattr__(self, name: str) -> NoReturn:
        raise _Halt


def _sure_assignments(function: Callable[[Context], object]) -> Iterator[tuple[str, str]]:
    """Each `ctx[name] = value` that always runs. A computed value is given as empty."""
    constants = getattr(function, "__globals__", {})

    def text_of(node: ast.expr) -> str:
        if isinstance(node, ast.Name) and isinstance(constants.get(node.id), str):
            return str(constants[node.id])
        if isinstance(node, ast.JoinedStr):
            return "".join(text_of(part) or "1" for part in node.values)
        return str(node.value or "") if isinstance(node, ast.Constant) else ""

    context, statements = _read_code(function)
    for statement in statements:
        match statement:
            case ast.Assign([ast.Subscript(ast.Name(target), key)], value) if target == context:
                if name := text_of(key):
                    yield name, text_of(value)
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return


def _read_code(function: Callable[[Context], object]) -> tuple[str, list[ast.stmt]]:
    """What it calls its context, and its statements. A mind map's script is bare statements."""
    with suppress(OSError, TypeError, SyntaxError):
        if isinstance(script := getattr(function, "source", None), str):
            return "ctx", ast.parse(textwrap.dedent(script)).body
        match ast.parse(textwrap.dedent(inspect.getsource(function))).body:
            case [ast.FunctionDef(args=ast.arguments(args=[first, *_]), body=body)]:
                return first.arg, body
    return "", []
