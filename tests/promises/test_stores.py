"""What a release stored opens, whole, in every later one. The files in released/ never change."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

from rag_dialog import Bot, KnowledgeBase, load_bot
from rag_dialog.knowledge.keywords import count_terms
from rag_dialog.plugins.simulator.api import load_domain, simulate_task

RELEASED = Path(__file__).with_name("released")
TREE = RELEASED / "sources/table.py"


@pytest.fixture(params=sorted(each.parent.name for each in RELEASED.glob("*/index.sqlite")))
def release(request):
    return RELEASED / request.param


@pytest.fixture(params=["folder", "postgres"])
def stored(request, release, tmp_path, encoder, reranker):
    if request.param == "folder":
        yield shutil.copytree(release, tmp_path / "copy")
        return
    cluster, schema = request.getfixturevalue("cluster"), f"released_{release.name}"
    dump = gzip.decompress((release / "postgres.sql.gz").read_bytes())
    with psycopg.connect(cluster.url, autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(hashtext('rag_dialog'))")
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        connection.execute("SELECT pg_advisory_unlock_all()")
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
        restore = Path(cluster.programs, "psql"), "-v", "ON_ERROR_STOP=1", cluster.url
        subprocess.run(restore, input=dump, capture_output=True, check=True)
        yield f"{cluster.url}?schema={schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


def test_an_index_keeps_its_sections_records_and_metadata(stored):
    with KnowledgeBase.open(stored) as kb:
        assert len(kb.search("anything", k=10)) == 4
        [hours] = kb.search("go for a dip", k=1, where={"site": "north"})
        assert (hours.headings, hours.document) == (["Pool", "Opening hours"], "guide.md")
        assert hours.text == "The pool is open from seven until nine."
        assert kb.search("车停哪里", k=1)[0].headings == ["停车"]
        assert [each.id for each in kb.search("sauna", where={"floor": 2})] == ["closure"]


def test_stored_keywords_are_those_that_a_query_would_have(stored):
    with KnowledgeBase.open(stored) as kb, kb._store.reading() as view:
        entries = view.entries([*view.sample("en", 10), *view.sample("zh", 10)])
    assert len(entries) == 4
    for entry in entries:
        text = "\n".join([entry.lead, *entry.section.wordings, entry.section.text])
        assert entry.terms.tolist() == count_terms(text).tolist()


def test_an_index_can_still_be_written_to(stored):
    with KnowledgeBase.open(stored) as kb:
        kb.upsert("lift", text="The lift is out of order.")
        assert kb.delete("closure") and kb.remove("guide.md") == ["guide.md"]
        assert [each.id for each in kb.search("pool")] == ["lift"]


def test_a_calibration_still_holds_for_its_models(stored, run):
    listed = json.loads(run("show", "--index", stored, "--json")[1])["calibrations"]
    fitted = {each["history"]: each["threshold"] for each in listed}
    assert fitted.keys() == {"1", "topics"} and fitted["1"] != 0.5
    with KnowledgeBase.open(stored) as kb:
        assert Bot(kb, history="last").threshold == fitted["1"]
        assert Bot(kb).threshold == fitted["topics"] == 0.51


def test_a_stored_conversation_goes_on(stored):
    with KnowledgeBase.open(stored) as kb:
        chat = Bot(kb, conversations=stored).conversation("visitor")
        assert chat.items == {"room": 12} and chat.why().threshold == 0.2
        assert "seven until nine" in chat.send("say that again").text
        again = chat.send("When does the pool open?", idempotency_key="first")
        assert again.sources[0].headings == ["Pool", "Opening hours"]
        assert json.loads(chat.save())["state"]["turn_count"] == 2
    table = load_bot(TREE, conversations=stored).conversation("guest")
    assert table.send("7 pm").text == "A table for 4 at 19:00."


def test_a_saved_conversation_goes_on(release, tmp_path, encoder):
    with KnowledgeBase.open(shutil.copytree(release, tmp_path / "copy")) as kb:
        chat = Bot(kb, rerank=False).restore((release / "visitor.json").read_bytes())
        assert "four pounds" in chat.send("what next?").text
    table = load_bot(TREE).restore((release / "guest.json").read_bytes())
    assert table.send("7 pm").text == "A table for 4 at 19:00."


def test_a_saved_policy_still_plays(release):
    summary = simulate_task(load_domain(), release / "policy.npz", episodes=20)
    assert summary.success_rate >= 0.7  # an untrained one has 0
