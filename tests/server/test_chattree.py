import pytest

from rag_dialog import load_bot
from tests.server.clients import CHAT, KEYS, OTHER, events

TREE = """\
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
roles = {"system_role": "clerk", "user_role": "buyer", "allow_transfer_human_agent": True}
(
    node("#start#", {"chattree_title": "Shop", "startup_infoitem": "{shop}|{x}"} | roles)
    >> node("#single_turn_interact#", {"infoitem": "{name}", "system_question": "{shop}：贵姓？"})
    >> node("#inform_user#", {"inform_content": "再见，{name}。"})
)
"""


@pytest.fixture
def api(served, write, encoder):
    return served(load_bot(write("shop.py", TREE)), name="shop", **KEYS)


def get(api, route, **parameters):
    parameters = {"user_name": "ana", "access_key": CHAT} | parameters
    response = api.get(f"/sapi/intentchat_{route}", params=parameters)
    assert response.status_code == 200
    return response


def polled(api, route, **parameters):
    first = get(api, route, sse="False", **parameters).json()
    assert first["return_code"] == "wait_result"
    last, again = (get(api, "result", session_id=first["session_id"]).json() for _ in range(2))
    assert again == last | {"return_content_delta": ""}
    return [first, last]


def streamed(api, route, **parameters):
    response = get(api, route, sse="True", **parameters)
    assert response.headers["content-type"] == "text/event-stream; charset=utf-8"
    return [data for _, data in events(response.text)]


def outcome(turn):
    assert {each["return_code"] for each in turn[:-1]} <= {"wait_result"}
    assert "".join(each["return_content_delta"] for each in turn) == turn[-1]["return_content"]
    return turn[-1]["return_code"], turn[-1]["return_content"]


@pytest.mark.parametrize("call", [polled, streamed])
def test_a_dialogue_runs_to_its_end_or_to_a_person(api, call):
    for message, ending in [("张三", "end_chat"), ("转人工", "end_chat_by_redirect_to_human")]:
        opening = call(api, "begin", start_tree="shop", infoitem_params="{shop}=A%7CB 5%|{x}=1")
        assert outcome(opening) == ("go_on_chat", "A|B 5%：贵姓？")
        code, text = outcome(
            call(api, "chat", session_id=opening[0]["session_id"], user_input=message)
        )
        assert code == ending and (text == "再见，张三。") == (message == "张三")


def test_whatever_fails_is_an_error_with_status_200(api):
    ours = {"session_id": polled(api, "begin", start_tree="shop")[0]["session_id"]}
    for route, parameters, cause in [
        ("begin", {"start_tree": "../other"}, "This server has 'shop'"),
        ("begin", {"start_tree": "shop", "access_key": "wrong"}, "key is missing or wrong"),
        ("begin", {"start_tree": "shop", "infoitem_params": "a=1"}, "like {a}=1"),
        ("begin", {"start_tree": "shop", "audio_back": "True"}, "no speech"),
        ("chat", ours, "empty"),
        ("chat", ours | {"user_input": "a", "access_key": OTHER}, "no such conversation"),
        ("result", ours | {"user_name": "bo"}, "no such conversation"),
    ]:
        found = get(api, route, **parameters).json()
        assert found["return_code"] == "error" and cause in found["return_content"]
        assert route == "result" or streamed(api, route, **parameters) == [found]


@pytest.mark.parametrize("sse", [False, True])
def test_a_turns_structured_output_is_given_once(served, write, encoder, sse):
    source = """
from chattree_def import *
roles = {"system_role": "clerk", "user_role": "buyer"}
def send(text): return node("#structured_output#", {"output_content": text})
def ask(item, **keys):
    return node("#single_turn_interact#", {"infoitem": item, "system_question": "?"} | keys)
chattree = ChatTree()
node = chattree.create_node
(
    node("#start#", {"chattree_title": "Shop"} | roles)
    >> ask("{name}", structured_output_before_asking="<form/>")
    >> send('{"name": "{name}"}') >> send("more") >> ask("{age}")
)
"""
    api = served(load_bot(write("shop.py", source)), name="shop", **KEYS)

    def payloads(route, **parameters):
        if sse:
            turn = streamed(api, route, **parameters)
        else:
            turn = [get(api, route, **parameters).json()]
            turn += [get(api, "result", session_id=turn[0]["session_id"]).json() for _ in range(2)]
        sent = [each for each in turn if "structured_output" in each]
        assert all(each["return_code"] == "go_on_chat" for each in sent)
        return turn[0]["session_id"], [each["structured_output"] for each in sent]

    session, opening = payloads("begin", start_tree="shop")
    assert opening == ["<form/>"]
    several = ['{"name": "张三"}', "more"]
    assert payloads("chat", session_id=session, user_input="张三")[1] == [several]
    assert payloads("chat", session_id=session, user_input="45")[1] == []
