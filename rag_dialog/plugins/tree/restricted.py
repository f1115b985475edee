"""Compiles the scripts in an Xmind tree. The restrictions catch mistakes, and are no sandbox."""

import ast
import builtins
import datetime
import json
import math
import random
import re
from textwrap import dedent
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from RestrictedPython.compile import compile_restricted_eval, compile_restricted_exec
from RestrictedPython.Guards import (
    guarded_iter_unpack_sequence,
    guarded_unpack_sequence,
    safe_builtins,
)
from RestrictedPython.transformer import RestrictingNodeTransformer

from rag_dialog import Context

_MORE_BUILTINS = (
    *("all", "any", "bin", "dict", "enumerate", "filter", "format", "frozenset", "iter", "list"),
    *("map", "max", "min", "next", "print", "reversed", "set", "sorted", "sum", "tuple", "zip"),
)
_BUILTINS: dict[str, object] = {
    **{name: each for name, each in safe_builtins.items() if name not in ("setattr", "delattr")},
    **{name: getattr(builtins, name) for name in _MORE_BUILTINS},
    "__import__": __import__,  # strftime needs it, and no script can name it
}
_REFUSED = {*dir(builtins), "exit", "quit", "help"} - _BUILTINS.keys()
_PRINTER = SimpleNamespace(_call_print=print)


def _get(owner: object, name: str) -> object:
    value = getattr(owner, name)
    if isinstance(value, ModuleType):
        raise AttributeError(f"a script may not use the module {value.__name__}")
    return value


def _writable(owner: object) -> object:
    if not isinstance(owner, Context | list | dict):
        raise TypeError(f"a script may not change a {type(owner).__name__}")
    return owner


_GLOBALS: dict[str, object] = {
    "__builtins__": _BUILTINS,
    "_getattr_": _get,
    "_getitem_": lambda owner, key: owner[key],
    "_getiter_": lambda each: each,
    "_write_": _writable,
    "_apply_": lambda function, *args, **kwargs: function(*args, **kwargs),
    "_unpack_sequence_": guarded_unpack_sequence,
    "_iter_unpack_sequence_": guarded_iter_unpack_sequence,
    "_print_": lambda get: _PRINTER,
    "_print": _PRINTER,
    **{module.__name__: module for module in (datetime, json, math, random, re)},
}


class _Policy(RestrictingNodeTransformer):
    """RestrictedPython's, without imports, and with `counts[key] += 1` and `_name` allowed."""

    def visit_Import(self, node: Any) -> Any:
        self.error(node, "import is not allowed; re, json, math, datetime and random are loaded.")
        return node

    visit_ImportFrom = visit_Import

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return self.node_contents_visit(node)

    def check_name(self, node: Any, name: str | None, allow_magic_methods: bool = False) -> None:
        if not (name and re.fullmatch(r"_[^_](?:.*[^_])?", name)):
            super().check_name(node, name, allow_magic_methods)


class Code:
    """A function of `ctx`. A `ValueError` says why the source cannot be one."""

    def __init__(self, source: str, place: str, *, expression: bool) -> None:
        self.source = dedent(source).strip()
        text = f"({self.source}\n)" if expression else self.source
        compile_ = compile_restricted_eval if expression else compile_restricted_exec
        result = compile_(text, f"<{place}>", policy=_Policy)
        if errors := [*result.errors] or _refused_names(text):
            raise ValueError("; ".join(errors))
        assert isinstance(result.code, CodeType)
        self._code = result.code

    def __call__(self, ctx: Context) -> Any:
        return eval(self._code, _GLOBALS | {"ctx": ctx})


def _refused_names(source: str) -> list[str]:
    """A script's own variable may be called `input` or `type`."""
    nodes = list(ast.walk(ast.parse(source)))
    names = [each for each in nodes if isinstance(each, ast.Name)]
    own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    own |= {each.arg for each in nodes if isinstance(each, ast.arg)}
    return [f"Line {n.lineno}: {n.id} is not allowed." for n in names if n.id in _REFUSED - own]
