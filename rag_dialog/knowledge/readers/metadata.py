"""Makes a section's metadata, which has to be plain JSON."""

import math
import re
import tomllib
from typing import Any

import yaml
from pydantic import JsonValue

LONGEST_FRONT_MATTER = 20_000
DEEPEST_METADATA = 20

# A file may also begin with a rule.
_YAML = re.compile(
    r"""\s*---+ *\n(?:((?:#.*\n|\n)*+["']?[\w-]+["']? *:(?s:.*?))^)??(?:---+|\.\.\.) *$""",
    re.MULTILINE,
)
_TOML = re.compile(r"\s*\+\+\+ *\n(.*?)^\+\+\+ *$", re.DOTALL | re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, JsonValue] | None, str]:
    """A page's metadata, or nothing if that is faulty, and the rest of its text."""
    if found := _TOML.match(text):
        return from_toml(found[1]), text[found.end() :]
    if found := _YAML.match(text):
        return from_yaml(found[1]) if found[1] else {}, text[found.end() :]
    return {}, text


def from_yaml(source: str) -> dict[str, JsonValue] | None:
    """Nothing for YAML that is faulty, too long or not a mapping."""
    if len(source) > LONGEST_FRONT_MATTER:
        return None
    try:
        # Aliases let a few lines stand for gigabytes.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source, _Loader)):
            return None
        value = plain(yaml.load(source, _Loader))
    except (yaml.YAMLError, ValueError, LookupError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def from_toml(source: str) -> dict[str, JsonValue] | None:
    """Nothing for TOML that is faulty or too long."""
    if len(source) > LONGEST_FRONT_MATTER:
        return None
    try:
        return {name: plain(value, 1) for name, value in tomllib.loads(source).items()}
    except (ValueError, RecursionError):
        return None


def plain(value: object, depth: int = 0) -> JsonValue:
    if depth > DEEPEST_METADATA:
        raise RecursionError
    if isinstance(value, dict):
        return {_text(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else _text(value)


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()  # an escape can spell half a surrogate


class _Loader(yaml.SafeLoader):
    """Keeps as text what YAML 1.1 would surprise with: dates, 9:30, 007 and the country `no`."""

    def scalar(self, node: Any) -> JsonValue:
        text = str(self.construct_scalar(node))
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        for kind in (int, float):
            try:
                if str(number := kind(text)) == text:
                    return number
            except ValueError:
                continue
        return text


for _kind in ("timestamp", "bool", "int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.scalar)
