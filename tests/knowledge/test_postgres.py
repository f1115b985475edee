"""What only PostgreSQL has. The rest of this folder's tests run on both stores."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest

from rag_dialog import Bot, KnowledgeBase, RagDialogError, UsageError, load_bot
from rag_dialog.errors import UnavailableError
from rag_dialog.knowledge.filters import make_filter
from rag_dialog.knowledge.indexing.reembedding import reembed
from rag_dialog.knowledge.keywords import number_terms
from rag_dialog.knowledge.locations import open_store
from tests.knowledge.hashing import HashingEncoder, contents, open_hashed


def execute(kb, statement):
    with kb._store.database.transaction(write=True):
        return kb._store.database.rows(statement)


def test_a_bot_replies_as_it_does_from_a_folder(bot, postgres, handbook, labelled, write):
    toml = f"knowledge = {json.dumps(str(handbook))}\nindex = '{postgres}'\nnot_found = 'Not here.'"
    other = load_bot(write("bot.toml", toml))
    for line in labelled.read_text("utf-8").splitlines()[:4]:
        chats = bot.conversation(), other.conversation()
        for turn in json.loads(line)["turns"]:
            ours, theirs = (chat.send(turn["user"]) for chat in chats)
            assert (theirs.status, theirs.text) == (ours.status, ours.text)
            assert theirs.score == pytest.approx(ours.score, abs=0.01)
    assert Bot([bot.kb, other.kb], threshold=0).conversation().send("library fines").sources


def test_the_commands_take_a_url_and_never_show_its_password(run, postgres, cluster, write):
    file = write("a.md", "# Pool\nThe pool opens at six.")
    said = [run(*call, "--index", postgres) for call in (["show"], ["index", file], ["show"])]
    said += [run(*call, "--index", postgres) for call in (["search", "swim"], ["remove", file])]
    said += [run(command, postgres, "--index", postgres) for command in ("index", "remove")]
    assert [code for code, _, _ in said] == [2, 0, 0, 0, 0, 2, 2] and "opens at six" in said[3][1]
    assert "no index in postgresql://127.0.0.1" in said[0][2]
    assert cluster.password not in str(said)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda url: url.replace("@", "x@"), "authentication failed"),
        (lambda url: url.replace("@", "@x@"), "write @ as %40"),
        (lambda url: url.replace("@", "%zz@"), "write @ as %40"),
        (lambda url: url.replace("/postgres?", "/other?"), '"other" does not exist'),
        (lambda url: url + '";DROP', "schema must be like"),
        (lambda url: url.replace("//", "/"), "named like postgresql://"),
        (lambda url: url.replace("postgresql", "mysql"), "not a mysql:// URL"),
    ],
)
def test_a_wrong_url_says_why_without_its_password(postgres, cluster, change, cause):
    with pytest.raises(RagDialogError, match=cause) as raised:
        KnowledgeBase.open(change(postgres))
    assert cluster.password not in str(raised.value)


def test_a_later_format_is_refused(postgres):
    execute(open_hashed(postgres), "UPDATE formats SET version = 99")
    with pytest.raises(RagDialogError, match="format 99"):
        open_store(postgres)


def test_replicas_that_start_and_write_together_lose_nothing(postgres, write):
    file, together = write("a.md", "one"), threading.Barrier(4)

    def start(number):
        together.wait()
        with open_hashed(postgres) as kb:
            kb.sync(file)
            for turn in range(5):
                kb.upsert("shared", text="same")
                kb.upsert(f"{number} {turn}", text=f"{number} {turn}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(4)))
    found = contents(open_hashed(postgres))
    assert found["a.md"] == {"one"} and len(found["records"]) == 21


def test_connections_that_were_cut_are_replaced(postgres, cluster):
    kb = open_hashed(f"{postgres}&application_name=doomed")
    kb.upsert("a", text="one")
    with psycopg.connect(cluster.url) as connection:
        query = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        assert connection.execute(f"{query} WHERE application_name = 'doomed'").fetchall()
    assert contents(kb) == {"records": {"one"}}


def test_a_forked_process_is_refused_its_parents_connections(postgres, monkeypatch):
    kb = open_hashed(postgres)
    with monkeypatch.context() as patch, pytest.raises(UsageError, match="forked"):
        patch.setattr("os.getpid", lambda: 1)
        kb.search("any")


def test_watching_waits_for_a_database_that_is_away(run, postgres, write, monkeypatch):
    failures, sync = [UnavailableError("It is away.")], KnowledgeBase.sync

    def flaky(*arguments, **more):
        if failures:
            raise failures.pop()
        return sync(*arguments, **more)

    monkeypatch.setattr(KnowledgeBase, "sync", flaky)
    monkeypatch.setattr("rag_dialog.knowledge.indexing.watching._RETRY_SECONDS", 0)
    monkeypatch.setattr("rag_dialog.knowledge.indexing.watching.changes", lambda *given: [None])
    _, out, err = run("index", write("a.md", "one"), "--index", postgres, "--watch")
    assert "It is away." in err and "1 added" in out


def test_an_index_that_is_made_anew_is_not_served_from_the_cache(postgres):
    kb = open_hashed(postgres)
    kb.upsert("a", text="one")
    assert contents(kb) == {"records": {"one"}}
    execute(kb, f"DROP SCHEMA {kb._store.name} CASCADE")
    open_hashed(postgres).upsert("a", text="two")
    assert contents(kb) == {"records": {"two"}}


def test_a_graph_keeps_recall_filters_and_deletes(postgres, write, monkeypatch):
    monkeypatch.setattr("rag_dialog.knowledge.postgres.vectors.MOST_EXACT_VECTORS", 500)
    kb, encoder = open_hashed(postgres), HashingEncoder()
    texts = [f"theme{n % 30} theme{n % 30} word{n}" for n in range(1200)]
    lines = [json.dumps({"id": str(n), "text": t, "tag": n % 599}) for n, t in enumerate(texts)]
    kb.sync(write("many.jsonl", "\n".join(lines)))
    kb.sync(write("many.jsonl", "\n".join(lines[:1000])))
    vectors, hits = encoder.embed_passages(texts[:1000]), 0
    with kb._store.reading() as view:
        kb._store.database.rows("SET LOCAL enable_seqscan = off")  # as in a table that is large
        for query in encoder.embed_passages(texts[::60]):
            found = {int(entry.section.id) for entry in view.entries(view.nearest(query, 10, "en"))}
            hits += len(found & set(np.argsort(vectors @ query)[-10:]))
        used = kb._store.database.rows(
            "SELECT pg_stat_get_xact_numscans('vectors_en_32'::regclass)"
        )
    assert hits >= 0.95 * 200 and used[0][0] >= 20
    assert {source.id for source in kb.search("nothing", 9, where={"tag": 1})} == {"1", "600"}


def test_a_broad_filter_finds_its_own_nearest(postgres, write, monkeypatch):
    """Even themes lack the tag, so there the best hits of an unfiltered search all fail it."""
    monkeypatch.setattr("rag_dialog.knowledge.postgres.vectors.MOST_EXACT_VECTORS", 50)
    kb, encoder = open_hashed(postgres), HashingEncoder()
    texts = [f"theme{n % 10} theme{n % 10} word{n}" for n in range(300)]
    lines = [json.dumps({"id": str(n), "text": t, "tag": n % 2}) for n, t in enumerate(texts)]
    kb.sync(write("many.jsonl", "\n".join(lines)))
    vectors, hits = encoder.embed_passages(texts), 0
    with kb._store.reading(make_filter({"tag": 1})) as view:
        for query in vectors[:10]:
            found = [int(entry.section.id) for entry in view.entries(view.nearest(query, 5, "en"))]
            assert len(found) == 5
            hits += len({*found} & {*(np.argsort(vectors[1::2] @ query)[-5:] * 2 + 1)})
    assert hits >= 48


def test_keyword_search_agrees_with_a_folder_over_many_rows(postgres, tmp_path, write, monkeypatch):
    monkeypatch.setattr("rag_dialog.knowledge.postgres.postings._FULL_BYTES", 100)
    monkeypatch.setattr("rag_dialog.knowledge.postgres.writes.MOST_PENDING", 7)
    random, bases = np.random.default_rng(0), [open_hashed(postgres), open_hashed(tmp_path / "kb")]

    def words(count):
        return [f"w{number}" for number in random.zipf(1.3, count) % 50]

    def found(kb, where, terms, weights):
        with kb._store.reading(make_filter(where)) as view:
            best = view.matching(terms, weights, 5)
            ids = [entry.section.id for entry in view.entries(best)]
            return ids, [*best.values(), *view.frequencies(terms), *view.statistics()]

    rows = [{"id": str(n), "text": " ".join(words(3 + n % 9)), "tag": n % 3} for n in range(240)]
    for now, kept in enumerate([rows[:200], rows[:60] + rows[150:]]):
        for kb in bases:
            kb._store.clock = lambda: 0
            kb.sync(write("many.jsonl", "\n".join(map(json.dumps, kept))))
            kb.upsert("expired", text="w1 w2 w3", ttl=1)
            kb._store.clock = lambda now=now: now
        for where in [None, {"tag": 1}] * 15:
            terms = number_terms(dict.fromkeys(words(6)))
            weights = (random.random(len(terms)) ** 3).tolist()
            (ids, numbers), theirs = (found(kb, where, terms, weights) for kb in bases)
            assert ids == theirs[0] and numbers == pytest.approx(theirs[1], rel=1e-5)
    assert execute(bases[0], "SELECT count(*) - count(DISTINCT term) FROM postings")[0][0] > 20


def test_a_section_may_come_and_go_in_one_write(postgres):
    kb = open_hashed(postgres)
    kb.upsert("a", text="one two")
    store = kb._store
    with store.writing() as writes:
        entry = store.entry(store.held("a").key)
        writes.drop([entry.key])
        writes.add(entry)
        writes.drop([store.held("a").key])
    assert execute(kb, "SELECT * FROM postings") == []
    assert execute(kb, "SELECT * FROM totals") == [("en", 0, 0, 0)]


def test_an_index_can_change_to_an_encoder_of_another_length(postgres, write, monkeypatch):
    class Shorter(HashingEncoder):
        def embed_query(self, text):
            return super().embed_query(text)[:16]

    monkeypatch.setattr("rag_dialog.knowledge.postgres.vectors.MOST_EXACT_VECTORS", 0)
    kb = open_hashed(postgres)
    kb.sync(write("a.md", "one"), write("b.md", "two"))
    reembed(open_store(postgres), Shorter("short"), progress=False)
    assert KnowledgeBase(open_store(postgres), Shorter("short")).search("two")[0].text == "two"
    with pytest.raises(RagDialogError, match="embedded again"):
        kb.search("two")


@pytest.mark.parametrize("missing", ["psycopg", "psycopg_pool"])
def test_a_url_needs_the_extra(monkeypatch, missing):
    monkeypatch.setattr("rag_dialog.sql.urls.find_spec", lambda name: name != missing)
    with pytest.raises(UsageError, match=r"pip install 'psycopg\[binary,pool\]'"):
        KnowledgeBase.open("postgresql:///any")
