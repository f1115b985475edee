import json
import sys
from importlib import import_module
from itertools import combinations
from statistics import mean

import pytest

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.acts.frames import DONT_CARE, NO_MATCH, Goal
from rag_dialog.plugins.simulator.acts.outcomes import Episode, summarize
from rag_dialog.plugins.simulator.api import (
    BOOKING,
    PLACEHOLDER,
    Frame,
    Tracker,
    load_domain,
    simulate_task,
)
from tests.plugins.simulator.conftest import GOAL


@pytest.mark.parametrize(
    ("known", "slot", "filled"),
    [
        ({}, "price", {"price": "5"}),
        ({"size": "SMALL", "count": "9", "dish": DONT_CARE}, "price", {"price": "3"}),
        ({"dish": "pie"}, "price", {"price": NO_MATCH}),
        ({"price": "3"}, "order", {"order": "Available"}),
        ({"count": "9"}, "count", {"count": "9"}),
        (
            {"chef": "Bo", "size": "small"},
            BOOKING,
            {"chef": "Bo", "size": "small", BOOKING: NO_MATCH},
        ),
    ],
)
def test_the_tracker_fills_an_inform_from_the_matching_rows(cafe, known, slot, filled):
    tracker = Tracker(cafe)
    tracker.hear(Frame("request", known, (slot,)))
    assert tracker.say(Frame("inform", {slot: PLACEHOLDER})).informs == filled
    assert not tracker.requests


def test_a_frame_is_worded_by_its_template_or_else_generically(folder):
    def template(slots, text):
        return {"inform_slots": slots, "nl": {"usr": text, "agt": text.upper()}}

    templates = [
        template(["size", "dish"], "A $size$ $dish$."),
        template(["dish", "size"], "Second."),
        template(["price"], "$chef$ says $price$."),
    ]
    render = load_domain(folder(nl_templates={"dia_acts": {"inform": templates}})).templates.render
    for informs, text in [
        ({"dish": "$size$", "size": "big"}, "A big $size$."),
        ({"dish": "pie", "size": DONT_CARE}, "A  pie."),
        ({"dish": DONT_CARE}, "I do not care"),
        ({"price": "5"}, "The price is 5."),
        ({"dish": "pie", "price": NO_MATCH}, "Sorry, nothing is available for price."),
        ({"dish": "pie", BOOKING: NO_MATCH}, "Sorry, nothing can be booked."),
        ({"dish": "pie", "chef": DONT_CARE, BOOKING: "a"}, "It is booked. The dish is pie."),
    ]:
        assert render(Frame("inform", informs), "usr") == text


@pytest.mark.parametrize("name", ["hospital-en", "hospital-zh"])
def test_the_rule_agent_wins_the_goals_that_ask_nothing_unless_a_value_is_misheard(name):
    domain = load_domain(name)
    plain = mean(len(goal.requests) == 1 for goal in domain.goals)
    clean, deleting = (simulate_task(domain, slot_error=p, slot_error_mode=3) for p in (0, 0.2))
    assert clean.success_rate == pytest.approx(plain, abs=0.035) and clean.mean_turns == 14
    assert clean.mean_reward == pytest.approx(120 * clean.success_rate - 46)
    # The opening, which is never noisy, gives the department and, four times in five, one more.
    assert deleting.success_rate == pytest.approx(plain * (0.8**4 / 5 + 0.8**3 * 4 / 5), abs=0.03)


@pytest.mark.parametrize(("agent", "turns"), [("inform", 14), ("request-all", 12)])
def test_the_other_rule_agents_go_through_their_slots(cafe, agent, turns):
    assert simulate_task(cafe, agent, episodes=5).mean_turns == turns + 2 * (agent == "inform")


def test_an_agent_that_raises_fails_its_episode_and_one_that_stalls_runs_out_of_turns(cafe):
    summary = simulate_task(cafe, lambda tracker, random: 1 / 0, episodes=2)
    assert summary.episodes == 2 and "ZeroDivisionError" in summary.failures[1].fault
    stalled = simulate_task(cafe, lambda tracker, random: Frame("greeting"), episodes=1)
    assert (stalled.mean_turns, stalled.mean_reward) == (42, -60)


def test_pass_k_is_the_share_of_draws_in_which_every_try_succeeded():
    tries = {0: [True, True, False, True], 1: [False, True, True]}
    summary = summarize(
        Episode(Goal(goal, {}, ()), "" if won else "lost", 2, 0, list)
        for goal, results in tries.items()
        for won in results
    )
    for k in range(1, 5):
        shares = [mean(map(all, combinations(own, k))) for own in tries.values() if len(own) >= k]
        assert summary.pass_k[k] == pytest.approx(mean(shares))


def test_unseen_goals_are_test_goals_that_training_lacks(folder):
    domain = load_domain(folder(goals=[GOAL] * 6 + [{"inform_slots": {"dish": "pie"}}]))
    numbers = {
        p: [goal.number for goal in domain.during(p).goals] for p in ("train", "test", "unseen")
    }
    assert numbers == {"train": [0, 2, 3, 4, 5], "test": [1, 6], "unseen": [6]}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"goals": [GOAL, {"inform_slots": {"dish": None}}]},
            r"goals.json, entry 1.inform_slots.dish",
        ),
        ({"goals": [GOAL | {"requests": []}]}, r"entry 0.requests"),
        ({"goals": [{"inform_slots": {}}]}, "entry 0.inform_slots"),
        ({"goals": []}, "no goals"),
        ({"goals": "[{"}, "goals.json is not valid JSON.*line 1"),
        ({"goals": "[" * 100_000}, "not valid JSON"),
        ({"slots": ["dish", "size", "price"]}, "goals.json, entry 0: .* no slot 'count'"),
        ({"kb": {"7": {"dish": ["a"]}}}, "kb.json, entry 7.dish"),
        ({"domain": {"lead": ["dsh"]}}, "domain.json: .* no slot 'dsh'"),
        ({"acts": ["inform"]}, "acts.json: it lacks the act 'request'"),
        ({"nl_templates": {"dia_acts": {"deny": [{}]}}}, "entry dia_acts.deny.0.nl"),
    ],
)
def test_a_malformed_file_is_named_with_its_entry(folder, files, cause):
    with pytest.raises(UsageError, match=cause):
        load_domain(folder(**files))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_is_read_as_editors_save_it(folder, encoding):
    goals = '[{"inform_slots": {"dish": "酸辣汤和小笼包", "count": 2}}]\r\n'.encode(encoding)
    assert load_domain(folder(goals=goals)).goals[0].constraints == {
        "dish": "酸辣汤和小笼包",
        "count": "2",
    }


def test_the_command_prints_one_object_keeps_failures_and_can_fail(run, tmp_path, python):
    call = "simulate", "task", "--episodes", 50, "--slot-error", 0.1, "--seed", 3, "--json"
    code, out, _ = run(*call, "--transcripts", tmp_path / "failed.jsonl", "--fail-under", 0.9)
    figures, kept = json.loads(out), (tmp_path / "failed.jsonl").read_text().splitlines()
    assert figures.keys() >= {"success_rate", "mean_turns", "mean_reward", "episodes"}
    assert code == 1 and len(kept) == round(50 * (1 - figures["success_rate"]))
    assert json.loads(kept[0])["transcript"][1]["text"] == "Which department do you need?"
    assert python("-m", "rag_dialog", *call, PYTHONHASHSEED="7").stdout == out
    assert run("simulate", "task", "--defect", "all", "--stack", "--fail-under", 0.1)[0] == 0
    for wrong in (["--agent", "x"], ["--data", "x"], ["--episodes", 0], ["--defect", "x"]):
        assert run("simulate", "task", *wrong)[0] == 2


def test_learning_without_its_extra_names_the_packages(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    for name in ("rl", "learning.environment"):
        monkeypatch.delitem(sys.modules, f"rag_dialog.plugins.simulator.{name}", raising=False)
    with pytest.raises(UsageError, match="pip install gymnasium stable-baselines3"):
        import_module("rag_dialog.plugins.simulator.rl")
