"""Texts that refer to items as `{name}`."""

import json
import re
from collections.abc import Callable

from rag_dialog.dialogue.items.context import Context

_BRACED = re.compile(r"\{([^{}\n]*[^\s{}])\}")
_NAME = re.compile(r"""[^\s"'\[][^":,\[\]]*""")
_PLAIN = re.compile(r"[\d.:/-]+")


def fill(template: str, ctx: Context, escape: Callable[[str], str] = str) -> str:
    """In one pass, so that a value is never read as a template. JSON's braces stay."""

    def value(found: re.Match[str]) -> str:
        named = _NAME.fullmatch(found[1]) or found[1] in ctx
        return escape(ctx[found[1]].as_str()) if named else found[0]

    return _BRACED.sub(value, template)


def prompt_of(template: str) -> str | None:
    """What is inside a text that is wholly wrapped in `<` and `>`, which instructs the LLM."""
    text = template.strip()
    return text[1:-1] if text.startswith("<") and text.endswith(">") else None


def fill_prompt(template: str, ctx: Context) -> str:
    """Values are quoted, which the LLM is told marks data. A lone reference is the prompt."""
    return fill(template, ctx, str if _BRACED.fullmatch(template.strip()) else _quoted)


def _quoted(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
