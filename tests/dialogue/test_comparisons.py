"""Each thing that a message compares is searched for, and quoted."""

import pytest

from rag_dialog import Bot, KnowledgeBase
from rag_dialog.testing import ScriptedModel

FILES = {
    "plans.md": """# Plans

## Basic plan

### Storage

The Basic plan comes with 50 GB of storage.

### Support

Support is by email, within two working days.

## Studio plan

### Storage

The Studio plan comes with 800 GB of storage.

### Support

Support is by phone, at any hour.

## Billing

Invoices are sent on the first of each month.
""",
    "云雀.md": "# 云雀水壶\n\n## 容量\n\n容量为1.2升。\n\n## 保修\n\n整机保修两年。\n",
    "白鹭.md": "# 白鹭水壶\n\n## 容量\n\n容量为1.8升。\n\n## 保修\n\n整机保修三年。\n",
    "tents.csv": "Tent,Weight,Sleeps\nRidge,2.1 kg,2\nDome,3.4 kg,3\nTunnel,5.9 kg,5\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, reranker):
    folder = tmp_path_factory.mktemp("shop")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    kb = KnowledgeBase.open(tmp_path_factory.mktemp("index"), create=True)
    kb.sync(folder)
    return kb


@pytest.mark.parametrize(
    ("message", "wanted", "unwanted"),
    [
        ("Which has more storage, Basic or Studio?", ["50 GB", "800 GB"], "email"),
        ("Which plan has more storage?", ["50 GB", "800 GB"], "email"),
        ("Does Studio have better support than Basic?", ["by email", "by phone"], "GB"),
        ("云雀和白鹭哪个容量大？", ["1.2升", "1.8升"], "保修"),
        ("云雀和白鹭的保修有什么区别", ["两年", "三年"], "升"),
        ("Is the Ridge lighter than the Dome?", ["2.1 kg", "3.4 kg"], "Tunnel"),
        ("Which tent has the lowest weight?", ["2.1 kg", "3.4 kg", "5.9 kg"], "GB"),
        ("How much storage does Studio have?", ["800 GB"], "50 GB"),
    ],
)
def test_each_is_quoted(shop, message, wanted, unwanted):
    text = Bot(shop).conversation().send(message).text
    assert all(each in text for each in wanted) and unwanted not in text, text


def test_an_llm_writes_from_both(shop):
    written = "The Studio plan has more storage, 800 GB [2]. The Basic plan has 50 GB [1]."
    bot = Bot(shop, llm=ScriptedModel(replies=[written]))
    assert (
        bot.conversation().send("Which has more storage, Basic or Studio?").text.startswith(written)
    )


def test_an_answer_that_its_owner_wrote_for_the_comparison_is_given(write, tmp_path, reranker):
    faq = """question,answer
What is the Alto desk like?,The Alto desk is made of oak.
What is the Basso desk like?,The Basso desk is made of steel.
What is the difference between the Alto and the Basso?,Only the second one can be raised.
"""
    kb = KnowledgeBase.open(tmp_path / "index", create=True)
    kb.sync(write("faq.csv", faq))
    text = Bot(kb).conversation().send("difference between alto and basso").text
    assert "can be raised" in text and "oak" not in text
