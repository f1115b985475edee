"""Checks a node's attributes, and gives them their English keys and one form each."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from rag_dialog.flows import item_name, prompt_of
from rag_dialog.plugins.tree.faults import Faults, unknown
from rag_dialog.plugins.tree.keywords import Key, spellings

_BRACED = re.compile(r"\{[^{}]*[^{}\s][^{}]*\}")


def read_attributes(
    given: object, keys: Mapping[str, Key], place: str, faults: Faults, whole: bool = True
) -> dict[str, Any]:
    """Those that are wrong are reported and left out, as are empty ones."""
    if not isinstance(given, Mapping):
        faults.error(place, f"expected a dict of keys and values, not {given!r:.60}")
        return {}
    known, values, seen = spellings(keys), {}, set()
    for spelled, value in given.items():
        if (name := known.get(str(spelled).strip().lower())) is None:
            faults.error(place, unknown("key", spelled, known))
        elif name in seen:
            faults.error(place, f"'{spelled}' is given twice")
        elif value is not None and (value not in ("", [], ()) or keys[name].shape == "words"):
            seen.add(name)
            try:
                values[name] = _read(value, keys[name], place, faults)
            except ValueError as error:
                faults.error(place, f"'{spelled}' {error}")
    for name, key in keys.items():
        if key.required and whole and name not in seen:
            faults.error(place, f"it needs '{name}' ({key.chinese})")
    return values


def _read(value: object, key: Key, place: str, faults: Faults) -> object:
    match key.shape:
        case "flag":
            if not isinstance(value, bool):
                raise ValueError(f"must be True or False, not {value!r:.40}")
            return value
        case "function":
            return _function(value)
        case "item":
            return _item(value)
        case "items":
            return [_item(name) for text in _texts(value) for name in text.split("|")]
        case "texts":
            texts = _texts(value)
            return _chosen(texts, key.choices, place, faults) if key.choices else texts
        case "entries":
            assert key.entry
            if not isinstance(value, list | tuple):
                raise ValueError("must be a list of dicts")
            needed = {name for name, each in key.entry.items() if each.required}
            entries = (read_attributes(each, key.entry, place, faults) for each in value)
            return [entry for entry in entries if needed <= entry.keys()]
    if not isinstance(value, str) or (key.required and key.shape == "text" and not value.strip()):
        raise ValueError(f"must be a text, not {value!r:.40}")
    if key.shape == "literal" and prompt_of(value) is not None:
        raise ValueError("is said as it is, so it cannot be a prompt in < and >")
    return value


def _texts(value: object) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(each, str) for each in texts):
        raise ValueError(f"must be a text or a list of texts, not {value!r:.40}")
    if not (kept := [text for text in texts if text.strip()]):
        raise ValueError("is blank")
    return kept


def _item(value: object) -> str:
    if not isinstance(value, str) or not _BRACED.fullmatch(value.strip()):
        raise ValueError(f"must be a name in braces, such as '{{city}}', not {value!r:.40}")
    return item_name(value)


def _chosen(words: list[str], choices: Mapping[str, str], place: str, faults: Faults) -> list[str]:
    known = {each: name for name, chinese in choices.items() for each in (name, chinese)}
    for word in words:
        if word.strip().lower() not in known:
            faults.error(place, unknown("modifier", word, known))
    return [known[word] for word in (each.strip().lower() for each in words) if word in known]


def _function(value: object) -> object:
    if not callable(value) or inspect.iscoroutinefunction(value):
        raise ValueError(f"must be a plain function of ctx, not {value!r:.40}")
    try:
        inspect.signature(value).bind(None)
    except TypeError:
        raise ValueError("must take exactly one parameter, ctx") from None
    except ValueError:  # some built-ins have no signature
        pass
    return value
