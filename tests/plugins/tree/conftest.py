from textwrap import dedent

import pytest

from rag_dialog import load_bot

HEADER = """\
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
NAMED = {"chattree_title": "Shop", "system_role": "clerk", "user_role": "buyer"}
def start(**keys): return node("#start#", NAMED | keys)
def ask(name, *flags, **keys):
    asked = {"infoitem": "{%s}" % name, "system_question": name + "?", "infoitem_modifier": flags}
    return node("#single_turn_interact#", asked | keys)
def loop(**keys): return node("#multi_turn_interact#", keys)
def say(text, **keys): return node("#inform_user#", {"inform_content": text} | keys)
def when(function): return node("#condition#script", {"function": function})
def do(function): return node("#activity#execute_script", {"function": function})
def again(name): return node("#activity#ask_again", {"infoitem": "{%s}" % name})
def intent(text, **keys): return node("#user_intent#", {"intent": text} | keys)
def call(name): return node("#activity#call_sub_tree", {"sub_tree": name})
def put(**items): return lambda ctx: [ctx.__setitem__(k, v) for k, v in items.items()]
def note(text): return lambda ctx: ctx.say(text)
def clear(name): return lambda ctx: ctx[name].clear_info()
def equals(name, value): return when(lambda ctx: ctx[name].as_str() == value)
"""


@pytest.fixture
def tree(write):
    return lambda source, name="shop.py": write(name, HEADER + dedent(source))


@pytest.fixture
def open_chat(tree, model, clock, encoder):
    def open_chat(source, items=None, **settings):
        bot = load_bot(tree(source), **{"llm": model, "clock": clock, "rerank": False} | settings)
        return bot.conversation(items=items)

    return open_chat


@pytest.fixture
def play(open_chat):
    """The opening and each reply, with " | " between paragraphs and any end in brackets."""

    def play(source, *messages, **settings):
        play.chat = chat = open_chat(source, **settings)
        replies = [chat.opening, *map(chat.send, messages)]
        parts = (
            [*r.text.split("\n\n"), r.end_reason and f"[{r.end_reason}]"]
            for r in filter(None, replies)
        )
        return [" | ".join(filter(None, each)) for each in parts]

    return play
