"""Finds what a server takes. OpenAI's protocol has no way to ask, so its refusals are read."""

import re
from collections.abc import Set

_NAMED_BY = {
    "response_format": r"response_format|json_schema|\btools?\b|tool_choice",
    "temperature": r"temperature",
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "system": r"\bsystem\b",
    "stream": r"\bstream(?:ing)?\b",
}
_SUSPECTS = ({"response_format"}, {"temperature", "max_tokens", "max_completion_tokens"})


def refused_features(error: Exception, used: Set[str]) -> Set[str]:
    """What to do without at the next try: the first that the error names, or the likeliest."""
    if isinstance(error, NotImplementedError):
        return used & {"response_format"}
    if getattr(error, "status_code", None) not in (400, 422):
        return set()
    named = [{each} for each, name in _NAMED_BY.items() if re.search(name, str(error), re.I)]
    return next(filter(None, (used & each for each in (*named, *_SUSPECTS))), set())
