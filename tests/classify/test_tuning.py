"""An owner tunes a classifier for a bot that has nothing to do with first aid."""

import shutil
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import UsageError, load_bot
from rag_dialog.classify.context import Context
from rag_dialog.classify.labelled import Dialogue, Labelled, epoch, read_dialogues
from rag_dialog.cli.main import main
from rag_dialog.models import adapter
from rag_dialog.models.loading import export_folder

DOCUMENTS = {
    "leak.md": "# Leaks\n\n## Steps\n\n1. Close the stopcock under the sink.\n"
    "2. Open every tap for 5 minutes.\n3. Put a bucket under the drip.\n",
    "power.md": "# Power cuts\n\n## Steps\n\n1. Find the fuse box in the hall.\n"
    "2. Push the lever up.\n",
    "bins.md": "# Bins\n\nThe bins are emptied on Tuesdays.\n",
}
SAID = {
    "leak -": ["a tap drips a little", "a small drip from a pipe", "there is a damp patch"],
    "leak !": ["water is pouring out", "a pipe has burst", "everything is flooding"],
    "power -": ["the lights are out", "no electricity", "the sockets are dead"],
    "emergency !": ["somebody is breaking in", "help me quick", "a man is attacking us"],
    "none -": ["who won the match", "I would like a pizza", "the weather is nice"],
}
PLACES = ["", "in the kitchen", "upstairs", "in flat 4", "since this morning"]
FOLLOW_UPS = """\
leak\thow long do they run\tOpen every tap
leak\twhere do I shut it off\tstopcock
leak\twho pays for this
"""
BOT = """
knowledge = "docs"
classifier = "flat.npz"
rerank = false
[urgent]
call = "Ring the warden."
[urgent.routes.flood]
label = "leak"
section = "Leaks > Steps"
[urgent.routes.gas]
examples = ["I can smell gas", "gas is hissing out", "there is a gas smell"]
text = "Go outside."
"""


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("物业 bot")
    (folder / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (folder / "docs" / name).write_text(text)
    lines = [f"{k} {text} {at}" for k, own in SAID.items() for text, at in product(own, PLACES)]
    for label, text in product(["leak -", "power -"], ["how long does it take", "what then"]):
        lines += [f"{label} {SAID[label][0]}", f"+ = - {text}"]
    (folder / "examples.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    (folder / "lines.tsv").write_text(FOLLOW_UPS)
    (folder / "bot.toml").write_text(BOT)
    files = [folder / name for name in ("docs", "examples.txt", "lines.tsv")]
    output = folder / "flat.npz"
    assert main(["tune", *map(str, files), "--output", str(output), "--epochs", "12"]) == 0
    yield folder
    shutil.rmtree(export_folder(str(output), "encoder"), ignore_errors=True)


@pytest.fixture(scope="module")
def flat(tuned):
    return load_bot(tuned / "bot.toml")


def replies(bot, *messages):
    chat = bot.conversation()
    return [chat.send(message) for message in messages]


def test_urgency_and_the_document_are_decided_apart(flat):
    found = [
        replies(flat, each)[0]
        for each in (
            "the tap drips a bit in the bathroom",
            "a pipe burst and water is pouring in the bathroom",
            "someone is breaking into the garage",
            "who won the big match today",
        )
    ]
    assert [(bool(r.urgent), [s.headings[0] for s in r.sources[:1]]) for r in found] == [
        (False, ["Leaks"]),
        (True, ["Leaks"]),
        (True, []),
        (False, []),
    ]
    assert found[2].text == "Ring the warden.\n\nWhat exactly is happening now?"


def test_a_follow_up_gets_its_line(flat):
    reply = replies(flat, "a tap drips a little in the hall", "where do I shut the leak off?")[1]
    assert reply.text.startswith("1. Close the stopcock") and "bucket" not in reply.text


def test_other_documents_and_routes_need_no_tuning(flat):
    assert "Tuesdays" in replies(flat, "When are the bins emptied?")[0].text
    assert "gas" in replies(flat, "I can smell gas in here")[0].urgent


def test_the_weights_are_small(tuned):
    assert (tuned / "flat.npz").stat().st_size < 8_000_000


def test_a_wrong_label_or_file_is_named(tuned, flat, write):
    with pytest.raises(UsageError, match=r"route 'flood'.*Did you mean 'leak'"):
        load_bot(tuned / "bot.toml", urgent={"routes": {"flood": {"label": "leek", "text": "Go."}}})
    with pytest.raises(UsageError, match=r"absent\.npz is none"):
        load_bot(tuned / "bot.toml", classifier="absent.npz")
    for content in b"", b"text", (tuned / "flat.npz").read_bytes()[:100_000]:
        with pytest.raises(UsageError, match="is damaged"):
            load_bot(tuned / "bot.toml", classifier=write("damaged.npz", content))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "leak the tap drips", "Line 1 of"),
        ("a.txt", "# comment\n+ leak - it drips", "Line 2 of"),
        ("a.txt", "= - it drips", "there is none"),
        ("a.txt", "leak - " + "drip " * 200, "longer than 500"),
        ("a.txt", "leak - it drips", "two labels"),
        ("a.tsv", "leak how long", "a tab"),
        ("a.tsv", "leak\thow long\tOpen no tap", "has no line"),
        ("a.tsv", "leek\thow long", "is not there"),
    ],
)
def test_bad_examples_are_refused_before_anything_is_tuned(write, capsys, name, content, cause):
    document, file = write("leak.md", DOCUMENTS["leak.md"]), write(name, content)
    output = file.with_name("out.npz")
    assert main(["tune", str(document), str(file), "--output", str(output)]) == 2
    assert cause in capsys.readouterr().err and not output.exists()


TEXTS = st.text("ab 烫!?-+=#|", min_size=1, max_size=20).map(str.strip).filter(bool)
LABELS = st.lists(st.sampled_from(["leak", "none", "漏水"]), min_size=1, max_size=2).map(tuple)
MESSAGES = st.builds(Labelled, TEXTS, LABELS, st.sampled_from([0.0, 0.5, 1.0]))
DIALOGUES = st.lists(st.builds(Dialogue, st.lists(MESSAGES, min_size=1, max_size=4).map(tuple)))


@given(DIALOGUES)
def test_conversations_are_read_as_written_and_each_message_is_drawn(tmp_path_factory, dialogues):
    file, marks = tmp_path_factory.getbasetemp() / "talk.txt", {0: "-", 0.5: "?", 1: "!"}
    lines = [
        f"{'+ ' * bool(place)}{','.join(each.labels)} {marks[each.urgency]} {each.text}\n"
        for dialogue in dialogues
        for place, each in enumerate(dialogue.messages)
    ]
    file.write_text("".join(lines), encoding="utf-8-sig")
    assert read_dialogues(file) == dialogues
    drawn = [message for message, _ in epoch(dialogues, Random(0))]
    for each in (message for dialogue in dialogues for message in dialogue.messages):
        assert any(each.text in other.text and each.labels == other.labels for other in drawn)


def test_marks_may_be_typed_on_a_chinese_keyboard(write):
    [dialogue] = read_dialogues(write("a.txt", "漏水，leak\u3000！ 水管爆了！\n＋ ＝ － 关哪里？"))
    assert dialogue.messages == (
        Labelled("水管爆了！", ("漏水", "leak"), 1.0),
        Labelled("关哪里？", ("漏水", "leak"), 0.0),
    )


def test_questions_do_not_push_earlier_signs_out_of_the_context():
    earlier = ("he fell", "he is sleepy", *(f"is {n} all right?" for n in range(8)))
    text = Context("head", earlier).around("He was sick | twice")
    assert text.split(" | ") == [
        *("he was sick twice", "(head)", "is 7 all right?", "is 6 all right?"),
        *("he is sleepy", "he fell"),
    ]


def test_an_adapter_gives_back_the_changes_to_within_its_steps(tmp_path):
    random = np.random.default_rng(0)
    changes = {"table": random.normal(size=(9, 32)), "bias": random.normal(size=32)}
    changes["table"][::2] = 0
    np.savez(tmp_path / "a.npz", **adapter.pack("base", "1", changes))
    found = adapter.read_changes(tmp_path / "a.npz")
    assert found["table"][0].tolist() == [1, 3, 5, 7]
    for name, (rows, change) in found.items():
        error = np.abs(np.atleast_2d(changes[name])[rows] - change).max()
        assert error <= np.abs(changes[name]).max() / 14 + 1e-6
