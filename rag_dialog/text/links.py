"""Markdown's links, whose addresses say nothing to a model or to a search."""

import re

_LINK = re.compile(r"\[([^\[\]\n]{1,500})\]\([^()\s]*\)")


def without_addresses(text: str) -> str:
    return _LINK.sub(r"\1", text)
