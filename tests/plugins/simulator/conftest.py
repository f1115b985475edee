import json

import pytest

from rag_dialog.plugins.simulator.api import load_domain

ROWS = [
    {"dish": "Soup", "size": "small", "price": "3"},
    {"dish": "soup", "size": "large", "price": "5"},
    {"dish": "soup", "size": "large", "price": "5", "chef": "Bo"},
    {"dish": "pie", "size": "large"},
]
GOAL = {"inform_slots": {"dish": "soup", "size": "large", "count": "2"}, "request_slots": ["price"]}


@pytest.fixture
def folder(write):
    """Writes a domain of its own, with any of its files replaced."""

    def folder(**files):
        roles = {"result": "order", "lead": ["dish"]}
        contents = {"goals": [GOAL], "kb": dict(enumerate(ROWS)), "domain": roles} | files
        for name, content in contents.items():
            path = write(
                f"cafe/{name}.json",
                content if isinstance(content, str | bytes) else json.dumps(content),
            )
        return path.parent

    return folder


@pytest.fixture
def cafe(folder):
    return load_domain(folder())
