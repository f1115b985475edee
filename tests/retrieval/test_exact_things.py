"""Codes, names and files must match, with the real models."""

import pytest

from rag_dialog import Bot, UsageError
from rag_dialog.knowledge.bases import Bases
from rag_dialog.retrieval.illustrations import asks_for_example
from rag_dialog.retrieval.spelling import respell

PUMPS = {
    "Rill 30": ("£85", "two years", "900 litres an hour"),
    "Rill 60": ("£140", "four years", "2,100 litres an hour"),
    "Torrent": ("£310", "seven years", "8,000 litres an hour"),
}
FAULTS = """# Pump faults
## Fault P11
The impeller is blocked. Unplug the pump and clear the leaves.
## Fault P14
The pump has run dry. Top up the pond.
## ConnectionResetError
The hub dropped the connection to the app. Restart the hub, and pair it again.
"""


@pytest.fixture
def ask(empty_kb, write, reranker):
    def ask(files, *messages):
        for name, text in files.items():
            folder = write(f"docs/{name}", text).parent
        empty_kb.sync(folder)
        chat = Bot(empty_kb).conversation()
        return [chat.send(message) for message in messages]

    return ask


@pytest.fixture
def shop(ask):
    pages = {
        f"{name}.md": f"# {name}\n## Price\nIt costs {price}.\n## Guarantee\nIt is guaranteed "
        f"for {years}.\n## Flow\nIt moves {flow}."
        for name, (price, years, flow) in PUMPS.items()
    }
    return lambda *messages: ask(pages | {"faults.md": FAULTS}, *messages)


@pytest.mark.parametrize(
    "message", ["What does fault P12 mean?", "my pump shows p-15", "How much is the Rill 90?"]
)
def test_a_code_or_model_that_the_documents_lack_is_refused(shop, message):
    assert shop(message)[0].status == "not_found"


@pytest.mark.parametrize("code", ["P14", "p14", "P-14", "p 14"])
def test_a_code_is_found_however_it_is_typed(shop, code):
    assert "run dry" in shop(f"What does fault {code} mean?")[0].text


@pytest.mark.parametrize("follow_up", ["And the Torrent?", "what about torrent", "Torrent?"])
def test_a_name_alone_asks_the_last_question_of_it(shop, follow_up):
    first, second = shop("How long is the Rill 30 guaranteed?", follow_up)
    assert "two years" in first.text and "seven years" in second.text


def test_a_follow_up_stays_on_its_page_among_like_pages(shop):
    replies = shop("What does the Rill 60 cost?", "how long is it guaranteed?", "and the Rill 30?")
    assert "four years" in replies[1].text and "two years" in replies[2].text


def test_typing_mistakes_are_forgiven(shop):
    assert shop("the impleler is blokced")[0].sources[0].headings[-1] == "Fault P11"


def test_a_chinese_name_alone_asks_the_last_question_of_it(ask):
    pages = {
        f"{name}.md": f"# {name}\n## 票价\n成人票{price}元。\n## 开放时间\n每天{hour}点开门。"
        for name, price, hour in [("植物园", 35, 7), ("海洋馆", 160, 9), ("科技馆", 20, 10)]
    }
    assert "160" in ask(pages, "植物园门票多少钱？", "那海洋馆呢？")[1].text


def test_a_file_is_found_by_its_name(ask):
    files = {
        f"{town}-lease.md": f"# Lease\n## Deposit\nThe deposit is {months} months' rent."
        for town, months in [("leeds", "two"), ("cardiff", "five"), ("dundee", "nine")]
    }
    assert "five months" in ask(files, "What is the deposit in the Cardiff lease?")[0].text
    assert ask(files, "What is the deposit in the Bristol lease?")[0].status == "not_found"


def test_copies_of_a_file_count_once(ask, handbook):
    text, question = handbook.read_text("utf-8"), "What do overdue books cost?"
    [alone] = ask({"a.md": text}, question)
    [copied] = ask({f"a ({n}).md": text for n in range(4)}, question)
    assert copied.text == alone.text and copied.score == pytest.approx(alone.score, abs=0.15)
    assert len({tuple(source.headings) for source in copied.sources}) == len(copied.sources)


def test_a_long_traceback_is_searched_by_its_error(shop):
    frames = "".join(f'  File "/app/m{n}.py", line {n}, in run\n    step()\n' for n in range(90))
    error = "ConnectionResetError: the hub closed the connection"
    [reply] = shop(f"Traceback (most recent call last):\n{frames}{error}")
    assert "pair it again" in reply.text
    with pytest.raises(UsageError, match="2,000"):
        shop("the pump is loud\n" * 200)


def test_a_page_that_is_called_index_is_offered_by_its_words(ask):
    files = {
        "index.md": "Refunds for train tickets are paid within ten days.",
        "coach.md": "# Coaches\nRefunds for coach tickets are paid within thirty days.",
    }
    [reply] = ask(files, "When are ticket refunds paid?")
    assert len(reply.options) == 2 and "index" not in " ".join(reply.options)


def test_a_real_word_is_not_taken_for_a_typing_mistake(empty_kb, write):
    empty_kb.sync(write("hair.md", "# Itchy scalp\nRub shampoo on the scalp."))
    with Bases([empty_kb._store]).reading() as view:
        assert respell("shampo for a scald", view) == "shampoo for a scald"
        assert respell("is Shampo or Shmapoo best", view) == "is Shampo or shampoo best"


@pytest.mark.parametrize(
    ("heading", "message"),
    [
        ("Errors E01 to E09", "What do I do about error E05?"),
        ("Errors E01 to E09", "What do I do about error E1?"),
        ("Errors on Windows 10 or later", "What do I do about errors on Windows 11?"),
    ],
)
def test_a_range_of_codes_covers_those_within_it(ask, heading, message):
    files = {"help.md": f"# {heading}\nFor these errors, restart it.\n# Error E20\nCall us."}
    assert "restart it" in ask(files, message)[0].text


def test_the_name_of_an_unlike_page_is_a_new_question(ask):
    files = {
        "parcels.md": "# Parcels\nTrack your parcel with the link that we email to you.",
        "warranty.md": "# Warranty\nThe warranty lasts for two years.",
    }
    assert "two years" in ask(files, "How do I track my parcel?", "And the warranty?")[1].text


def test_an_address_is_no_request_for_an_example():
    assert asks_for_example("an example, please") and not asks_for_example("for bo@example.com")
