"""Urgent routes for a bot that has nothing to do with first aid, from a few examples."""

import numpy as np
import pytest

from rag_dialog import Bot, UsageError, load_bot
from rag_dialog.classify.classifier import Classifier
from rag_dialog.classify.ridge import CLOSE, fit_ridge
from rag_dialog.models.scales import Scale

GAS = [
    "I can smell gas",
    "there is a gas leak",
    "gas is hissing out of a pipe",
    "闻到煤气味",
    "燃气泄漏了",
]
URGENT = {
    "call": "Ring {security} now.",
    "routes": {
        "gas": {"examples": GAS, "text": {"en": "Leave the building.", "zh": "请离开大楼。"}},
        "stranded": {
            "examples": ["my tyre has burst and I am stranded", "stuck by the road with a flat"],
            "section": "Punctures",
        },
    },
}


@pytest.fixture
def guarded(kb):
    return Bot(kb, urgent=URGENT, contacts={"security": "5555"}, threshold=1, rerank=False)


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("it smells of gas in the kitchen", "Leave the building."),
        ("When does the library close? Also I think gas is leaking.", "Leave the building."),
        ("厨房里有很重的煤气味", "请离开大楼。"),
    ],
)
def test_a_route_leads_to_the_owners_wording(guarded, talk, message, text):
    [reply] = talk(guarded, message)
    assert (reply.status, reply.urgent, reply.sources) == ("scripted", ["gas"], [])
    assert reply.text.startswith(f"Ring 5555 now.\n\n{text}")


@pytest.mark.parametrize(
    "message",
    [
        "there is no gas leak",
        "I don't smell any gas",
        "what if I ever smell gas?",
        "如果燃气泄漏了要怎么办？",
        "没有闻到煤气味",
        "how much is the gas bill?",
        "When does the library close?",
    ],
)
def test_negations_and_hypotheses_are_told_apart_with_no_counter_examples(guarded, talk, message):
    assert talk(guarded, message)[0].urgent == []


def test_a_route_leads_to_a_section_and_outlasts_it(guarded, talk, handbook, write):
    message = "I'm stranded, my tyre burst"
    [reply] = talk(guarded, message)
    assert (reply.status, reply.sources[0].headings) == ("answered", ["Bicycles", "Punctures"])
    guarded.kb.remove(handbook.name)
    [reply] = talk(guarded, message)
    assert (reply.text, reply.sources) == ("Ring 5555 now.", [])


def test_phrases_are_learnt_again_for_another_revision_or_scale(encoder, tmp_path, monkeypatch):
    def learnt(scale):
        Classifier(["gas"], [*((each, "gas") for each in GAS), ("hello", None)], [encoder], scale)
        return len(list(tmp_path.glob("phrases/*/matcher.npz")))

    monkeypatch.setenv("RAG_DIALOG_CACHE", str(tmp_path))
    assert [learnt(Scale()), learnt(Scale()), learnt(Scale(slope=2))] == [1, 1, 2]
    card = encoder.backend.card.model_copy(update={"revision": "retrained"})
    monkeypatch.setattr(encoder.backend, "card", card)
    assert learnt(Scale()) == 3


def test_a_damaged_cache_is_made_again(kb, guarded, cache, talk):
    files = list(cache.glob("phrases/gas-*/matcher.npz"))
    for file in files:
        file.write_bytes(file.read_bytes()[:500])
    bot = Bot(kb, urgent=URGENT, contacts={"security": "5555"}, rerank=False)
    assert files and talk(bot, "it smells of gas")[0].urgent == ["gas"]


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ({"examples": GAS}, "leads nowhere"),
        ({"examples": ["", "?"], "text": "Go."}, "no examples"),
        ({"examples": "absent.txt", "text": "Go."}, "Cannot read absent.txt"),
        ({"examples": GAS, "txt": "Go."}, "did you mean 'text'"),
        ({"examples": GAS, "text": "Ring { securty }."}, "securty"),
        ({"examples": GAS, "text": "Go.", "after": "gas"}, "none could ever be raised"),
        ({"examples": GAS, "text": "Go.", "covers": ["fire"]}, "'fire', which is not a route"),
        (
            {"examples": GAS, "section": "Bicycles > Puncture"},
            "Did you mean 'Bicycles > Punctures'",
        ),
        ({"examples": GAS, "in_topic": "Opening hours"}, "takes no `examples`"),
        ({"in_topic": "Opening hours"}, "none could ever be raised"),
        ({"examples": GAS, "section": "Opening hours"}, "more of its heading path"),
        ({"examples": [str(n) for n in range(20_001)], "text": "Go."}, "limit is 20,000"),
    ],
)
def test_a_wrong_route_is_named_when_the_bot_is_made(kb, route, cause):
    with pytest.raises(UsageError, match=cause):
        Bot(kb, urgent={"routes": {"gas": route}}, rerank=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_of_phrases_is_found_beside_the_bots(write, kb, index, talk, encoding):
    write("bot/gas.txt", "\r\n".join(["# a comment", "", *GAS]).encode(encoding))
    file = write("bot/bot.toml", '[urgent.routes.gas]\nexamples = "gas.txt"\ntext = "Go."')
    bot = load_bot(file, index=index, rerank=False)
    assert bot._services.settings.urgent.routes["gas"].examples == tuple(GAS)
    assert talk(bot, "有煤气味")[0].urgent == ["gas"]


def test_a_misspelt_heading_of_the_topic_at_hand_is_named(kb):
    routes = {"gas": {"examples": GAS, "text": "Go."}, "worse": {"in_topic": "Opening hour"}}
    with pytest.raises(UsageError, match=r"route 'worse'.*Did you mean 'Opening hours'"):
        Bot(kb, urgent={"routes": routes}, rerank=False)


def test_the_matcher_gives_back_what_it_was_fitted_on(encoder):
    phrases = [*GAS, "the pool is open", "图书馆几点关门"]
    vectors = np.array([encoder.embed_query(phrase) for phrase in phrases])
    targets = np.array([[phrase in GAS] for phrase in phrases], np.float32)
    matcher = fit_ridge(phrases, vectors, targets, 1.0, CLOSE)
    scores = [matcher.scores(*pair) for pair in zip(phrases, vectors, strict=True)]
    assert np.abs(scores - targets).max() < 0.05
