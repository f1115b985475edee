"""Turns the text of an Xmind topic into the attributes that a Python node would have."""

import re
from collections.abc import Callable
from itertools import accumulate

from rag_dialog.plugins.tree.drafts import DraftNode
from rag_dialog.plugins.tree.faults import Faults
from rag_dialog.plugins.tree.keywords import (
    COMMON_KEYS,
    KEYS,
    QUESTION_MODIFIERS,
    Type,
    find_type,
    spellings,
)
from rag_dialog.plugins.tree.restricted import Code

Attributes = dict[str, object]

_ATTRIBUTE = re.compile(r"^[ \t]*@[ \t]*(\w+)[ \t]*=[ \t]*", re.MULTILINE)
_DECLARATION = re.compile(r"(\{[^{}]*\})\s*(?:\((.*)\))?\s*(?:\[([^\[\]]*)\])?", re.DOTALL)
_FLAGS = {"true": True, "是": True, "false": False, "否": False}
_SCRIPT_KEYS = ("execute_script", "执行脚本")
_ARROW = "-->"


def topic_lines(title: str) -> list[str]:
    """From the type on, and without comments."""
    lines = title.replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").splitlines()
    text = "\n".join(line.rstrip() for line in lines if not line.lstrip().startswith("//"))
    return text.strip().splitlines()


def read_topic(node: DraftNode, faults: Faults) -> None:
    """Replaces the node's text by its attributes."""
    text, kind = str(node.attributes), find_type(node.type)
    attributes: Attributes = {}

    def attempt(read: Callable[..., Attributes], *texts: str) -> Attributes:
        try:
            return read(kind, *texts, node.place)
        except ValueError as error:
            faults.error(node.place, str(error))
            node.faulty = True
            return {}

    if kind in (Type.START, Type.MULTI):
        ahead, *pairs = _ATTRIBUTE.split(text)
        if ahead.strip():
            faults.error(node.place, f"expected @key = value, not '{ahead.strip():.40}'")
        for key, value in zip(pairs[::2], pairs[1::2], strict=True):
            read = attempt(_attribute, key, value)
            if read.keys() & attributes.keys():
                faults.error(node.place, f"@{key} is given twice")
            attributes |= read
    elif kind:
        attributes = attempt(_body, text)
    node.attributes = attributes


def _body(kind: Type, text: str, place: str) -> Attributes:
    match kind:
        case Type.SINGLE:
            return _question(text.strip())
        case Type.INTENT:
            lines = _entries(text)
            if len(lines) > 2:
                raise ValueError("an intent has one line, and at most one more for re-entry")
            keys = zip(("intent", "re_enter_intent"), lines, strict=False)
            return {name: each for key, line in keys for name, each in _intent(line, key).items()}
        case Type.IF_SCRIPT | Type.SCRIPT if text.strip():
            return {"function": _code(text, place, expression=kind == Type.IF_SCRIPT)}
    if text.strip() and not KEYS[kind]:
        raise ValueError(f"{kind} takes no text; begin a comment with //")
    return dict.fromkeys(KEYS[kind], text.strip()) if text.strip() else {}


def _attribute(kind: Type, key: str, value: str, place: str) -> Attributes:
    if kind == Type.MULTI and key in _SCRIPT_KEYS:
        return {"execute_function": _code(value, place, expression=False)}
    name = spellings(KEYS[kind] | COMMON_KEYS).get(key.lower(), key)
    lines = _entries(value)
    match name:
        case "execute_function":
            raise ValueError(f"in Xmind, @{key} is @{_SCRIPT_KEYS[not key.isascii()]}")
        case "before_execution" | "after_execution":
            raise ValueError(f"Xmind has no @{key}")
        case "allow_transfer_human_agent":
            return {name: _FLAGS.get(value.strip().lower(), value.strip())}
        case "exit_intent":
            return {name: _entries(value.replace("|", "\n"))}
        case "extract_info":
            return {name: [_declaration(line) for line in lines]}
    if name in KEYS[kind] and KEYS[kind][name].entry:
        return {name: [_entry(name, line, place) for line in lines]}
    return {name: value.strip()}


def _entry(name: str, line: str, place: str) -> Attributes:
    left, arrow, right = (part.strip() for part in line.partition(_ARROW))
    if not (left and arrow and right):
        raise ValueError(f"expected left {_ARROW} right, not '{line:.60}'")
    match name:
        case "response_scripts":
            return {"intent": left, "response": right}
        case "dynamic_reference_information":
            return {"intent": left, "function": _code(right, place, expression=True)}
        case "intent_trigger":
            return _intent(left, "intent") | {"function": _code(right, place, expression=False)}
    return {"infoitem": left, "function": _code(right, place, expression=False)}


def _question(text: str) -> Attributes:
    """It is split at the first `=` outside brackets, or at the first that fits if one is open."""
    depths = list(accumulate((each in "([{") - (each in ")]}") for each in text))
    signs = [found.start() for found in re.finditer("=", text)]
    for place in sorted(signs, key=lambda place: depths[place] != 0):
        if _DECLARATION.fullmatch(text[:place].strip()):
            declared = _declaration(text[:place].strip(), questions=True)
            return declared | {"system_question": text[place + 1 :].strip()}
    raise ValueError("expected {item}(constraint)[flag|flag] = question")


def _declaration(text: str, questions: bool = False) -> Attributes:
    if not (found := _DECLARATION.fullmatch(text)):
        raise ValueError(f"expected {{item}}(constraint)[flag|flag], not '{text:.60}'")
    flags = _entries((found[3] or "").replace("|", "\n"))
    asking = [*QUESTION_MODIFIERS, *QUESTION_MODIFIERS.values()] if questions else []
    declared: Attributes = {
        "infoitem": found[1],
        "infoitem_constraint": (found[2] or "").strip(),
        "infoitem_modifier": [flag for flag in flags if flag not in asking],
        "question_modifier": [flag for flag in flags if flag in asking],
    }
    return {key: value for key, value in declared.items() if value}


def _intent(line: str, key: str) -> Attributes:
    """The constraint is in the brackets that end the line."""
    depth = 0
    for place in reversed(range(1, len(line)) if line.endswith(")") else ()):
        depth += (line[place] == ")") - (line[place] == "(")
        if not depth:
            return {key: line[:place].strip(), f"{key}_constraint": line[place + 1 : -1].strip()}
    return {key: line}


def _entries(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _code(source: str, place: str, expression: bool) -> Code:
    try:
        return Code(source, place, expression=expression)
    except (ValueError, SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"in its {'expression' if expression else 'script'}: {error}") from error
