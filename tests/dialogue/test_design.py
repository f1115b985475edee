"""The five rules of a turn, from CONTRIBUTING.md. pyproject.toml has the import contracts."""

import ast
import re
import traceback
from collections import Counter
from pathlib import Path

import pytest

import rag_dialog
from rag_dialog import Bot, Reference
from rag_dialog.dialogue.policy.rules import RULES
from rag_dialog.dialogue.state import State
from rag_dialog.retrieval.retriever import TopicRetriever
from rag_dialog.text.lexicon import entries

PACKAGE = Path(rag_dialog.__file__).parent
LOGIC = sorted(
    file
    for folder in ("text", "classify", "retrieval", "dialogue")
    for file in (PACKAGE / folder).rglob("*.py")
)
URGENT = {
    "routes": {"gas": {"examples": ["I can smell gas"], "section": "Library > Opening hours"}}
}
TALK = [
    ("hello", "courtesy"),
    ("When does it open?", "ask_back"),
    ("the pool", "choice"),
    ("say that again", "repeat"),
    ("what next?", "next_step"),
    ("no, that's not it", "rejection"),
    ("start over", "restart"),
    ("When do you open on Sundays?", "answer"),
    ("not the library, the swimming pool", "correction"),
    ("Who painted the Mona Lisa?", "not_found"),
    ("How much is an overdue book? And how do I fix a flat tyre?", "answer"),
    ("how long is the queue right now?", "reference"),
    ("I can smell gas, and I also have a flat tyre", "urgent_route"),
    ("I want a real person", "hand_over"),
]


@pytest.fixture
def chat(kb, reranker):
    queue = Reference("asks how long the queue is", lambda ctx: "Five minutes.")
    return Bot(kb, urgent=URGENT, references=[queue]).conversation()


def strings(file):
    """Those that the code works with, which leaves out docstrings."""
    tree = ast.parse(file.read_text("utf-8"))
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [each.value for each in found if isinstance(each.value, str) and id(each) not in prose]


def callers(name):
    return {
        file.relative_to(PACKAGE).as_posix()
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == name
    }


def test_one_place_searches_and_each_question_once(chat, monkeypatch):
    assert callers("retrieve") == {"dialogue/search/searcher.py"}
    searched, retrieve = Counter(), TopicRetriever.retrieve

    def counting(retriever, message, *rest):
        searched[message] += 1
        return retrieve(retriever, message, *rest)

    monkeypatch.setattr(TopicRetriever, "retrieve", counting)
    for message, rule in TALK:
        searched.clear()
        chat.send(message)
        assert set(searched.values()) <= {1}, message
        assert searched or rule not in ("answer", "not_found", "correction")


def test_every_reply_names_the_rule_that_decided_it(chat):
    assert chat.why() is None
    assert [(message, chat.send(message) and chat.why().rule) for message, _ in TALK] == TALK


def test_the_rules_fit_on_a_screen_and_the_manual_has_each(root):
    manual = (root / "docs/how-it-works.md").read_text("utf-8")
    listed = re.findall(r"`(\w+)`", "\n".join(re.findall(r"^\| `.*?\|", manual, re.MULTILINE)))
    names = [rule.__name__ for rule in RULES]
    assert len(names) <= 24 and listed[: len(names)] == names


def test_one_function_changes_the_state_once_in_a_turn(chat, monkeypatch):
    changers = []

    def noting(method):
        def noted(*arguments, **named):
            changers.append(traceback.extract_stack()[-2].name)
            return method(*arguments, **named)

        return noted

    for name in ("model_copy", "__init__"):
        monkeypatch.setattr(State, name, noting(getattr(State, name)))
    for message, _ in TALK:
        chat.send(message)
    assert changers == ["update"] * len(TALK)


@pytest.mark.parametrize("file", LOGIC, ids=lambda file: file.relative_to(PACKAGE).as_posix())
def test_logic_holds_no_words_of_a_language_and_nothing_of_first_aid(file):
    han_range = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    for text in strings(file):
        assert not re.search(f"[{han_range}]", text.replace(han_range, "")), text
        pattern = re.sub(r"\\\w|\(\?P[<=]\w+|\[[^]]*\]", " ", text)
        assert not (
            re.search(r"\\b|\w\|\w|\(\?[:<=!P]", text) and re.search("[a-z]{2}", pattern)
        ), text
        assert not re.search(
            r"(?i)\b(?:cpr|breath|bleed|chok|ambulance|baby|patient|pregnan)", text
        )


def test_every_cue_is_used_and_every_one_that_is_used_exists():
    tables = "|".join({name.partition(".")[0] for name in entries()})
    own = [text for file in PACKAGE.rglob("*.py") for text in strings(file)]
    used = {text for text in own if re.fullmatch(rf"(?:{tables})\.(?!tsv|txt|json|npy)\w+", text)}
    referred = set(re.findall(r"\{([a-z_]+\.[a-z_]+)\}", str(entries())))
    weighed = {f"language.{name}" for own in entries()["language.weights"].values() for name in own}
    assert used | referred | weighed == entries().keys()
