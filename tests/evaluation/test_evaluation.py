import json
import re

import numpy as np
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from rag_dialog import Bot, KnowledgeBase, UsageError
from rag_dialog.evaluation import calibrate, evaluate
from rag_dialog.evaluation.calibration import choose
from rag_dialog.evaluation.metrics import measure
from rag_dialog.evaluation.replay import TurnResult
from rag_dialog.evaluation.tradeoff import trade_off

QUESTION = "When does the library close?"


@pytest.fixture
def conversations(write):
    def conversations(*turns):
        return write("turns.jsonl", "\n".join(json.dumps({"turns": [turn]}) for turn in turns))

    return conversations


def simulated(count, seed=0):
    """Turns whose score is the true chance that they have an answer."""
    random = np.random.default_rng(seed)
    turns = []
    for number, score in enumerate(random.random(count).round(2)):
        right = random.random() < score
        verdict = "right" if right else "misleading"
        turns.append(
            TurnResult(
                conversation=str(number // 2),
                turn=1,
                message="m",
                kind=None,
                gold=["g"] * int(right),
                status="answered",
                score=score,
                verdict=verdict,
                verdict_if_passed=verdict,
                candidates=[],
                ndcg=None,
                milliseconds=1,
            )
        )
    return turns


def test_each_kind_of_mistake_is_told_apart(bot, conversations):
    cases = [
        (QUESTION, ["Library > Opening hours"], "right"),
        (QUESTION, ["Library > Late fees"], "wrong_section"),
        (QUESTION, ["Bicycles > Hiring"], "misleading"),
        (QUESTION, [], "misleading"),
        ("Who painted the Mona Lisa?", [], "right"),
        ("Who painted the Mona Lisa?", ["Bicycles > Hiring"], "false_refusal"),
        ("When does it open?", ["Library > Opening hours"], "asked_back"),
        ("thanks", [], "scripted"),
    ]
    report = evaluate(
        bot, conversations(*({"user": user, "gold": gold} for user, gold, _ in cases))
    )
    assert [turn.verdict for turn in report.turns] == [verdict for *_, verdict in cases]
    overall = report.overall
    assert (overall.accuracy.value, overall.misleading.value) == (2 / 8, 2 / 8)
    assert overall.false_refusal.value == 1 / 5
    assert len(report.failures) == 6


def test_near_misses_are_counted_apart_from_off_topic_questions(kb, conversations):
    file = conversations(
        {"user": QUESTION, "gold": [], "kind": "near_miss"},
        {"user": "Who painted the Mona Lisa?", "gold": [], "kind": "off_topic"},
        {"user": "not scored"},
    )
    kinds = evaluate(Bot(kb), file).by_kind
    assert {kind: m.accuracy.value for kind, m in kinds.items()} == {"near_miss": 0, "off_topic": 1}


def test_ndcg_matches_scikit_learn(kb, conversations):
    gold = ["Library > Late fees", "Swimming pool > Opening hours"]
    [turn] = evaluate(Bot(kb), conversations({"user": QUESTION, "gold": gold})).turns
    ranked = [source.headings for source in turn.candidates]
    relevant = [" > ".join(headings) in gold for headings in ranked]
    relevant += [True] * (2 - sum(relevant))
    assert 0 < turn.ndcg < 1
    assert turn.ndcg == pytest.approx(ndcg_score([relevant], [-np.arange(len(relevant))], k=5))


def test_auroc_matches_scikit_learn_and_intervals_match_theory():
    turns = simulated(400)
    metrics = measure(turns)
    expected = roc_auc_score([bool(turn.gold) for turn in turns], [turn.score for turn in turns])
    assert metrics.auroc.value == pytest.approx(expected)
    assert metrics.accuracy.high - metrics.accuracy.low == pytest.approx(3.92 * 0.025, rel=0.2)


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        (
            {"user": "x", "gold": ["Library > Late fee"]},
            "line 2.*Did you mean 'Library > Late fees'",
        ),
        ({"gold": []}, "line 2.*user"),
        ({"user": "x", "golds": []}, "line 2.*did you mean 'gold'"),
        ({"user": "", "gold": []}, "line 2.*empty"),
    ],
)
def test_a_bad_line_is_named(bot, conversations, turn, message):
    with pytest.raises(UsageError, match=message):
        evaluate(bot, conversations({"user": "fine", "gold": []}, turn))


def test_the_html_report_is_one_file_in_which_text_stays_text(bot, conversations, tmp_path):
    turn = {"user": "<script>x</script>", "gold": ["Bicycles > Hiring"], "kind": "$\\a$ <b>追问"}
    evaluate(bot, conversations(turn)).save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page
    assert re.findall(r'(?:src|href)="(\w+):', page) == ["data"] * 4


def test_the_best_threshold_for_true_probabilities_is_a_half():
    points = trade_off(simulated(3000))
    assert choose(points, None).threshold == pytest.approx(0.5, abs=0.1)
    careful = choose(points, 0.02)
    assert careful.misleading <= 0.02 and careful.threshold == pytest.approx(0.8, abs=0.06)


def test_a_calibration_is_stored_for_its_own_models_only(kb, index, labelled):
    default, plain_default = Bot(kb).threshold, Bot(kb, rerank=False).threshold
    assert calibrate(Bot(kb), labelled, dry_run=True).threshold != default == Bot(kb).threshold
    result = calibrate(Bot(kb), labelled)
    with KnowledgeBase.open(index) as again:
        assert Bot(again).threshold == result.threshold
        assert evaluate(Bot(again), labelled).threshold_basis == "calibrated"
        assert Bot(again, threshold=0).threshold == 0
        assert Bot(again, rerank=False).threshold == plain_default


def test_calibration_needs_turns_of_both_kinds(bot, conversations):
    with pytest.raises(UsageError, match="needs both"):
        calibrate(bot, conversations({"user": QUESTION, "gold": ["Library > Opening hours"]}))


@pytest.mark.parametrize(
    "changed",
    [
        {"uncovered": ["Do you sell towels?"]},
        {"where": {"document": "handbook.md"}},
        {"clarify": False},
        {"other_language": "refuse"},
    ],
)
def test_a_calibration_holds_only_for_the_settings_that_it_was_made_with(kb, reranker, changed):
    default = Bot(kb).threshold
    Bot(kb)._services.calibrations.save(0.71)
    assert (Bot(kb, not_found="No.").threshold, Bot(kb, **changed).threshold) == (0.71, default)
    Bot(kb, **changed)._services.calibrations.save(0.12)
    assert (Bot(kb).threshold, Bot(kb, **changed).threshold) == (0.71, 0.12)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "faq.csv",
            "id,topic,question,answer\n7,Pets,Can I bring a dog?,Yes.\n8,Cars,Parking?,Outside.",
        ),
        ("faq.csv", "编号,问题,答案\n7,Can I bring a dog?,Yes.\n8,Where do I park?,Outside."),
        (
            "faq.jsonl",
            '{"id": 7, "question": "Can I bring a dog?", "answer": "Yes."}\n'
            '{"id": 8, "question": "Where do I park?", "answer": "Outside."}',
        ),
    ],
)
def test_an_faq_rows_id_is_a_label(empty_kb, write, name, content):
    empty_kb.sync(write(name, content))
    turns = [{"user": "can I bring a dog", "gold": [label]} for label in (7, "8")]
    lines = "\n".join(json.dumps({"turns": [turn]}) for turn in turns)
    report = evaluate(Bot(empty_kb), write("turns.jsonl", lines))
    assert [turn.verdict for turn in report.turns] == ["right", "misleading"]
