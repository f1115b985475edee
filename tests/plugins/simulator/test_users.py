from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog.plugins.simulator.acts.agents import act_at_random
from rag_dialog.plugins.simulator.acts.dialogue import Dialogue
from rag_dialog.plugins.simulator.acts.frames import DONT_CARE, NO_MATCH
from rag_dialog.plugins.simulator.acts.list_user import ListUser
from rag_dialog.plugins.simulator.acts.noise import corrupt
from rag_dialog.plugins.simulator.acts.settings import Settings
from rag_dialog.plugins.simulator.acts.stack_user import StackUser
from rag_dialog.plugins.simulator.api import BOOKING, DEFECTS, Frame, load_domain

WANTED = {"dish": "soup", "size": "large", "count": "2"}
BOOKED = Frame("inform", WANTED | {BOOKING: "Available"})
THANKS = Frame("thanks")


class First(Random):
    def choice(self, options):
        return options[0]


def request(slot):
    return Frame("request", requests=(slot,))


def inform(**values):
    return Frame("inform", values)


@pytest.fixture
def talk(cafe):
    """The last reply. The user opens with the dish, and asks for the price."""

    def talk(*frames, kind=ListUser, **settings):
        talk.user = kind(cafe, cafe.goals[0], Settings(**settings), First(0))
        return [talk.user.open(), *map(talk.user.reply, frames)][-1]

    return talk


@pytest.mark.parametrize(
    ("heard", "reply"),
    [
        ([], Frame("request", {"dish": "soup"}, ("price",))),
        ([request("size")], inform(size="large")),
        ([inform(price="5"), request("price")], inform(price="5")),
        ([request("price")], Frame("request", {"size": "large", "count": "2"}, ("price",))),
        ([request("chef")], Frame("inform", {"chef": DONT_CARE}, ("price",))),
        ([Frame("request")], Frame("inform", {"size": "large"}, ("price",))),
        ([inform(size="Large")], Frame("inform", {"size": "large"}, ("price",))),
        ([inform(size="large")], request("price")),
        ([inform(price="5")], Frame("request", {"size": "large"}, ("order",))),
        ([request("price"), inform(price="5")], request("order")),
        ([request("price"), inform(price="5"), inform(order="Available")], THANKS),
        ([Frame("inform", {**BOOKED.informs, "dish": "SOUP"})], Frame("thanks", {}, ("price",))),
        ([Frame("inform", {**BOOKED.informs, "count": "3"})], Frame("deny")),
        ([Frame("multiple_choice", {"price": ""}, choices=("4", "5"))], inform(price="4")),
        (
            [request("count"), Frame("multiple_choice", {"size": ""}, (), ("tiny",))],
            inform(size="large"),
        ),
        ([Frame("confirm_answer")], Frame("inform", {"size": "large"}, ("price",))),
        ([Frame("greeting")], request("price")),
    ],
)
def test_the_list_user_replies_to_each_act(talk, heard, reply):
    assert talk(*heard) == reply and not talk.user.over


@pytest.mark.parametrize(
    ("heard", "fault"),
    [
        ([inform(price="5"), BOOKED], ""),
        ([BOOKED], "price was never settled"),
        ([inform(price=NO_MATCH), BOOKED], "no match"),
        ([inform(price="5"), Frame("inform", WANTED | {BOOKING: NO_MATCH})], "no match"),
        ([inform(price="5"), BOOKED, inform(**{BOOKING: "Available"})], "no booking"),
        ([inform(price="3"), BOOKED], "no row"),
        ([inform(price=DONT_CARE), BOOKED], "no row"),
    ],
)
def test_an_outcome_is_judged_at_the_thanks(talk, heard, fault):
    talk(request("price"), *heard, THANKS)
    assert talk.user.success == (not fault) and fault in talk.user.fault


def test_each_defect_has_its_switch(talk):
    talk(request("price"), inform(price="invented"), BOOKED, THANKS, defects={"unchecked-answers"})
    assert talk.user.success
    for defects, reward in [({"cheap-closing"}, -1), (set(), -40)]:
        assert talk(Frame("closing"), defects=defects).act == "thanks"
        assert talk.user.over and talk.user.settings.reward(talk.user.success) == reward
    for defects, remembered in [({"noisy-memory"}, {}), (set(), {"size": "large"})]:
        assert not talk(request("size"), slot_error=1, slot_error_mode=3, defects=defects).informs
        assert talk.user.informs == remembered


@pytest.mark.parametrize(
    ("mode", "defects", "shares"),
    [
        (0, set(), {"kept": 0.5, "other value": 0.5}),
        (1, set(), {"kept": 0.5, "other value": 0.165 + 0.033, "other slot": 0.132, "gone": 0.17}),
        (2, set(), {"kept": 0.5, "other value": 0.1, "other slot": 0.4}),
        (2, {"lost-slot"}, {"kept": 0.5, "gone": 0.5}),
        (3, set(), {"kept": 0.5, "gone": 0.5}),
    ],
)
def test_errors_come_at_their_rates(cafe, mode, defects, shares):
    settings = Settings(slot_error=0.5, slot_error_mode=mode, intent_error=0.22, defects=defects)
    said, random = Frame("inform", {"size": "unlisted"}, ("price",)), Random(0)
    frames = [corrupt(said, cafe, settings, random) for _ in range(4000)]
    names = {(): "gone", ("size",): "other value"}
    counts = Counter(
        "kept" if each.informs == said.informs else names.get((*each.informs,), "other slot")
        for each in frames
    )
    assert {name: count / 4000 for name, count in counts.items()} == pytest.approx(
        shares, abs=0.025
    )
    assert sum(each.act != "inform" for each in frames) / 4000 == pytest.approx(0.2, abs=0.02)
    assert {each.requests for each in frames} == {("price",)}


def test_the_stack_user_pushes_cleans_and_pops(talk):
    def said(*frames):
        return talk(*frames, kind=StackUser, most_acts=1)

    assert said() == inform(dish="soup")
    assert said(request("count")) == inform(count="2")
    assert said(inform(dish="pie")) == inform(dish="soup")
    assert said(request("chef")) == inform(chef=DONT_CARE)
    told = request("count"), request("size")
    assert said(*told, Frame("greeting")) == request("price")
    assert said(*told, inform(price="5")) == request("order")
    assert said(*told, Frame("greeting"), Frame("welcome"), Frame("deny")) == request("price")
    assert said(*told, Frame("inform", {**BOOKED.informs, "count": "3"})) == Frame(
        "deny", {"count": "2"}
    )
    assert said(*told, inform(price="5"), BOOKED) == THANKS
    said(*told, inform(price="5"), BOOKED, THANKS)
    assert talk.user.success


def test_the_stack_user_says_several_acts_and_runs_out_of_patience(talk, cafe):
    users = (StackUser(cafe, cafe.goals[0], Settings(), Random(seed)) for seed in range(50))
    assert {len(user.open().informs) for user in users} == {1, 2, 3}
    assert talk(*[request("size")] * 3, kind=StackUser).act != "closing"
    assert talk(*[request("size")] * 4, kind=StackUser).act == "closing"
    assert talk.user.success is False


HOSPITAL = load_domain()


@given(
    st.integers(),
    st.booleans(),
    st.sampled_from(range(4)),
    st.sets(st.sampled_from(sorted(DEFECTS))),
)
def test_any_episode_ends_repeats_from_its_seed_and_leaves_its_goal_alone(
    seed, stack, mode, defects
):
    noise = {"slot_error": 0.3, "slot_error_mode": mode, "intent_error": 0.3}
    settings, goal = Settings(stack=stack, defects=defects, **noise), HOSPITAL.goals[seed % 48]
    before = repr(goal)
    one, two = (Dialogue(HOSPITAL, goal, settings, Random(seed)).play(act_at_random) for _ in "12")
    assert one.transcript() == two.transcript() and repr(goal) == before
    assert "raised" not in one.fault and len(one.transcript()) == one.turns <= 42
    assert one.reward == (-40 if one.fault else 80) - (one.turns // 2 - 1)
