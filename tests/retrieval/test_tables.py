"""A row is found by its values, and quoted under its header."""

import pytest

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.rows.matching import Message

FILES = {
    "plants.csv": """Plant,Pot,Price,Bed
Blue salvia,2 litre,7.45,Bed A
White salvia,2 litre,7.95,Bed A
Hostas,3 litre,11.20,Bed B
Lavender,1 litre,4.60,Bed C
Tree fern,20 litre,86.00,Bed C
""",
    "排班.csv": """日期,司机,线路,手机尾号
周一,欧阳柏,东线,3071
周二,单雨晴,东线,5582
周二,封大川,西线,9913
""",
    "help.md": """# Garden centre

## Caring for lavender

Cut lavender back by a third after it has flowered, and never into the old wood.

## Delivery

These charges hold on weekdays.

| Area | Small | Large |
|---|---|---|
| Zone A | £4 | £12 |
| Zone B | £6 | £19 |

These charges hold at weekends.

| Area | Small | Large |
|---|---|---|
| Zone A | £7 | £21 |
| Zone B | £9 | £28 |
""",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, reranker):
    folder = tmp_path_factory.mktemp("shop")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    kb = KnowledgeBase.open(tmp_path_factory.mktemp("index"), create=True)
    kb.sync(folder)
    return kb


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize(
    ("messages", "wanted", "unwanted"),
    [
        (["How much is the white salvia?"], ["| Plant | Pot | Price |", "7.95"], "7.45"),
        (["price of the blue salvia", "and the white?"], ["7.95"], "7.45"),
        (["price of the tree fern", "which bed is it in?"], ["Tree fern", "Bed C"], "Lavender"),
        (["Which plants are in Bed C?"], ["Lavender", "Tree fern"], "Hostas"),
        (["price of the hostas and the lavender"], ["11.20", "4.60"], "salvia"),
        (["How should I cut back lavender?"], ["old wood"], "4.60"),
        (["large delivery to Zone B at weekends"], ["weekends", "£28"], "£19"),
        (["星期二西线的司机是谁？"], ["封大川"], "单雨晴"),
        (["欧阳柏的手机尾号"], ["3071"], "5582"),
    ],
)
def test_the_rows_that_are_asked_for_are_quoted(shop, rerank, messages, wanted, unwanted):
    chat = Bot(shop, rerank=rerank).conversation()
    text = [chat.send(each) for each in messages][-1].text
    assert all(each in text for each in wanted) and unwanted not in text


@pytest.mark.parametrize(
    "message", ["What is the price of an olive?", "large delivery to Zone F", "Plants in Bed K?"]
)
def test_what_no_row_has_is_refused(shop, message):
    assert Bot(shop).conversation().send(message).status == "not_found"


def test_rows_past_the_limit_are_announced_and_each_is_embedded_once(tmp_path, monkeypatch):
    rows = "".join(f"{n},Locker {n},{'north' if n % 2 else 'south'} wing\n" for n in range(60))
    (tmp_path / "lockers.csv").write_text(f"Key,Locker,Place\n{rows}")
    embedded, embed = [], Encoder.embed_pieces
    monkeypatch.setattr(Encoder, "embed_pieces", lambda e, t: embedded.extend(t) or embed(e, t))
    kb = KnowledgeBase.open(tmp_path / "index", create=True)
    embedded.clear()
    kb.sync(tmp_path / "lockers.csv")
    assert len(embedded) == 60
    reply = Bot(kb).conversation().send("Which lockers are in the north wing?")
    assert reply.text.count("north wing") == len(reply.sources) == 12
    assert "More rows match" in reply.text and "south" not in reply.text


@pytest.mark.parametrize("message", ["Is the hedge trimmer X4 noisy?", "X2晚上吵不吵"])
def test_the_figure_in_a_models_name_is_no_cell(message):
    assert not any(Message(message).match(cell).places for cell in ("4", "2"))
    assert Message("room 4").match("4").places and Message("the X4").match("X4").cover == 1


def test_a_row_that_a_table_lacks_may_be_in_the_prose(tmp_path, reranker):
    (tmp_path / "plants.csv").write_text(FILES["plants.csv"])
    (tmp_path / "new.md").write_text("# Bed K\n\nThe plants in Bed K are roses and peonies.")
    kb = KnowledgeBase.open(tmp_path / ".index", create=True)
    kb.sync(tmp_path)
    assert "peonies" in Bot(kb).conversation().send("Plants in Bed K?").text


@pytest.fixture(scope="module")
def depot(tmp_path_factory, reranker):
    folder = tmp_path_factory.mktemp("depot")
    (folder / "rota.csv").write_text(
        "Name,Grade,Mon 8-Jun,Tue 9-Jun,Wed 10-Jun\n"
        "Ines Carvalho,2,Days,Days,Rest\n"
        "Yusuf Demir,3,Rest,Evenings,Days\n"
        "Wanda Pike,2,Evenings,Rest,Evenings\n"
    )
    kb = KnowledgeBase.open(tmp_path_factory.mktemp("index"), create=True)
    kb.sync(folder)
    return kb


@pytest.mark.parametrize(
    "message", ["What shift is Yusuf Demir on Tuesday?", "which shift has yusuf on the 10th"]
)
def test_a_cell_is_found_though_no_header_says_what_it_is(depot, message):
    text = Bot(depot).conversation().send(message).text
    assert "Yusuf Demir" in text and "Wanda" not in text


@pytest.mark.parametrize("message", ["Wanda Pike's phone number", "What shift is Olga on Tuesday?"])
def test_a_column_or_a_person_that_a_rota_lacks_is_refused(depot, message):
    assert Bot(depot).conversation().send(message).status == "not_found"


def test_a_chinese_numeral_alone_is_not_a_rows_number():
    assert not Message("瓷砖多少钱一箱").match("1").places
    assert Message("12号谁值班").match("3月12日").cover == 0.5
