"""How much of a section is quoted, with the real reader."""

import pytest

from rag_dialog import Bot
from rag_dialog.models.reader import Reader

BOATS = [
    "The boathouse stands on the east bank, beside the old mill.",
    "It was rebuilt after the flood, and has racks for forty boats.",
    "Members may store one boat each, at their own risk.",
    "A rack costs £55 a year.",
    "However, this does not apply to juniors, whose racks are free.",
    "The changing rooms are upstairs, and have hot showers.",
    "Coaches meet their crews on the landing stage.",
    "The kitchen is run by volunteers, who serve tea after each outing.",
    "Bicycles go in the shed behind the workshop.",
]
STEPS = [
    "1. Lay the boat on two trestles, with its hull down.",
    "2. Slide each rigger over its bolts, with the gate facing the stern.",
    "3. Put on the washers, and do up the nuts by hand.",
    "4. Tighten each nut a quarter turn with the small spanner.",
]
CODE = '```python\nlog = Logbook("club.db")\n\nlog.export("outings.csv", since=2020)\n```'
RACES = "Abbey Barrow Castle Dovecote Eyot Ferry Gorge Heron Island Jetty Kingfisher Lock"
LANES = "\n".join(f"| {x} | {n + 3} km | £{n * 7 + 11} |" for n, x in enumerate(RACES.split()))
FILLER = " ".join(f"In {1900 + n} the club entered {n + 2} crews in regattas." for n in range(70))
CLUB = "\n".join(
    [
        f"# Rowing club\n## The boathouse\n{' '.join(BOATS)}",
        "## Rigging a boat\nEvery boat is stored without its riggers, which hang on the wall.\n",
        *STEPS,
        "\nWarning: never carry a boat by its riggers.",
        f"## Races\n| Race | Length | Entry fee |\n|---|---|---|\n{LANES}",
        f"## History\n{FILLER} The club's mascot is an otter called Pebble.",
        "## The logbook\nThe logbook is a small database of every outing. It can be exported as a "
        "spreadsheet with the export method. The secretary keeps it on the laptop in the office. "
        "Old paper logbooks are in the county archive. They may be read there on weekdays. "
        f"Members who leave may ask for their entries to be removed.\n\n{CODE}",
    ]
)


@pytest.fixture
def chat(empty_kb, write, reranker):
    empty_kb.sync(write("club.md", CLUB))
    return Bot(empty_kb).conversation()


def test_a_fact_is_given_with_its_caveat_and_more_gives_the_rest(chat):
    reply = chat.send("How much does a rack cost?")
    assert BOATS[3] in reply.text and BOATS[4] in reply.text and BOATS[8] not in reply.text
    assert reply.sources[0].text == " ".join(BOATS)
    assert "Bicycles" not in chat.send("say that again").text
    assert " ".join(BOATS) in chat.send("tell me more").text


def test_a_procedure_stays_whole_with_its_warning(chat):
    text = chat.send("How do I rig a boat?").text
    assert "\n".join(STEPS) in text and "never carry" in text


def test_a_row_comes_with_the_head_of_its_table(chat):
    text = chat.send("What is the entry fee for the Heron race?").text
    assert "| Race | Length | Entry fee |" in text and "| Heron | 10 km | £60 |" in text
    assert "Abbey" not in text


def test_a_fact_at_the_end_of_a_long_paragraph_is_found(chat):
    text = chat.send("What is the club's mascot called?").text
    assert "Pebble" in text and len(text) < 300


@pytest.mark.parametrize("request_", ["show me an example", "got a code sample?", "给个例子"])
def test_a_request_for_an_example_gets_the_code_whole(chat, request_):
    chat.send("Can the logbook be exported as a spreadsheet?")
    assert CODE in chat.send(request_).text


def test_a_section_that_changed_is_not_cut_at_the_old_places(chat, empty_kb, write):
    chat.send("How much does a rack cost?")
    empty_kb.sync(write("club.md", CLUB.replace("east bank", "far west bank")))
    assert "A rack costs £55 a year." in chat.send("say that again").text


def test_search_shows_the_part_that_matched(chat, run, index):
    assert "Pebble" in run("search", "club mascot", "--index", index)[1]


@pytest.mark.parametrize(
    ("question", "sentences", "place"),
    [
        ("Where do bicycles go?", BOATS, 8),
        ("这座桥有多长？", ["石桥位于村东。", "桥长八十六米。", "两侧有石狮。"], 1),
    ],
)
def test_the_reader_finds_the_sentence_and_misses_it_when_it_is_gone(
    reranker, question, sentences, place
):
    reader, rest = Reader(reranker), sentences[:place] + sentences[place + 1 :]
    whole, without = (reader.read(question, "", each) for each in (sentences, rest))
    assert whole.chances.argmax() == place
    assert whole.answers > 0 > without.answers


def test_an_introduction_does_not_beat_the_instructions_under_it(empty_kb, write, reranker):
    page = (
        "# Renaming a project\nSooner or later you will want to rename a project. This page is all "
        "about how to rename a project.\n## Usage\nRun `forge mv OLD NEW`.\n# Pricing\nIt is free."
    )
    empty_kb.sync(write("manual.md", page))
    assert "forge mv" in Bot(empty_kb).conversation().send("How do I rename a project?").text


def test_a_line_of_labels_and_values_is_given_by_its_label(empty_kb, write):
    lines = "- Cotton: hot wash\n- Wool: by hand\n- Denim: cold, inside out\n- Silk: dry clean\n"
    empty_kb.sync(write("laundry.md", f"# Washing guide\n\n{lines}"))
    bot = Bot(empty_kb)
    text = bot.conversation().send("How should denim be washed?").text
    assert "inside out" in text and "Wool" not in text
    assert lines.strip() in bot.conversation().send("What does the washing guide say?").text
