import gzip
import json
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_dialog import RagDialogError, load_bot
from rag_dialog.errors import ConflictError
from rag_dialog.knowledge.indexing.uploads import Uploads
from rag_dialog.knowledge.website import crawl, fetching
from rag_dialog.knowledge.website.urls import Site, normalise
from tests.knowledge.hashing import contents, open_hashed


def page(word, *links, head=""):
    anchors = "".join(f'<a href="{link}">go</a>' for link in links)
    return f"<title>{word}</title>{head}<nav>{anchors}</nav><main><h1>Page</h1><p>{word}</p></main>"


def moved(target):
    return 302, "", "text/html", ("Location", target)


def plain(text):
    return 200, text, "text/plain"


def sitemap(kind, *urls):
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    return f'<all xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</all>'


def words(kb):
    return sorted(text for texts in contents(kb).values() for text in texts)


def test_links_are_followed_within_the_prefix_only(kb, site, serve):
    other = serve(lambda request: (200, page("other"), "text/html"))
    outside = "/guidebook/", "/guide/%2e%2e/private", other.url + "/guide/", "mailto:a@b", "//["
    site.pages = {
        "/guide": moved("/guide/"),
        "/guide/": page("home", "安装/", "away", "out", "logo.png", "broken", *outside),
        "/guide/安装/": page("install"),
        "/guide/away": moved(other.url + "/guide/"),
        "/guide/out": moved("/private"),
    }
    report = kb.sync(site.url + "/guide")
    assert report.added == [f"{site.host}/guide/index.html", f"{site.host}/guide/安装/index.html"]
    assert not report.failed and not other.requests
    assert not [path for path in site.asked() if path.endswith(("private", "book/", ".png"))]
    assert kb.search("install")[0].url.startswith(site.url + "/guide/%E5%AE%89%E8%A3%85/")


@pytest.mark.parametrize("by_markup", [False, True])
def test_a_start_that_redirects_elsewhere_names_its_target(kb, site, serve, by_markup):
    target = (other := serve(lambda request: (200, ""))).url + "/docs/"
    refresh = f'<meta http-equiv="Refresh" content="0; URL=\'{target}\'">'
    site.otherwise = refresh if by_markup else moved(target)
    with pytest.raises(RagDialogError, match=f"redirects to {target}"):
        kb.sync(site.url)
    assert not other.requests


def test_only_the_scheme_may_change_and_only_upwards():
    assert Site.at("http://a.example/").on_host("https://a.example/x") == "https://a.example/x"
    assert Site.at("https://a.example/").on_host("http://a.example/x") == "https://a.example/x"
    for other in ("http://a.example:81/", "http://a.example.b.example/", "http://a.example@b/"):
        assert Site.at("http://a.example/").on_host(normalise(other)) is None


def test_sitemaps_lead_to_orphans_though_they_name_another_host(kb, site, serve):
    public = (other := serve(lambda request: (200, ""))).url
    packed = gzip.compress(sitemap("url", f"{public}/p/", f"{public}/p/orphan/").encode())
    site.pages = {
        "/robots.txt": plain(f"Sitemap: {public}/maps.xml"),
        "/maps.xml": plain(sitemap("sitemap", f"{public}/one.xml.gz", f"{public}/maps.xml")),
        "/one.xml.gz": (200, packed, "application/gzip"),
        "/": page("home"),
        "/orphan/": page("orphan"),
    }
    kb.sync(site.url)
    assert words(kb) == ["home", "orphan"] and not other.requests
    site.pages["/one.xml.gz"] = 500
    assert list(kb.sync(site.url).failed) == [site.url + "/one.xml.gz"]
    assert words(kb) == ["home", "orphan"]


def test_robots_rules_and_directives_are_honoured(kb, site):
    rules = "\ufeffUser-agent: *\nDisallow: /no/\nAllow: /no/yes\nDisallow: /*-draft$\n"
    site.pages = {
        "/robots.txt": plain(rules + "Crawl-delay: 0.05"),
        "/": page("home", "no/a", "no/yes", "a-draft", "hub", "end", "header", "theirs", "hop"),
        "/no/yes": page("allowed"),
        "/hop": moved("/no/b"),
        "/hub": page("hub", "leaf", head='<meta name="ROBOTS" content="NOINDEX">'),
        "/leaf": page("leaf"),
        "/end": page("end", "beyond", head='<meta name="robots" content="index,nofollow">'),
        "/header": (200, page("header", "beyond"), "text/html", ("X-Robots-Tag", "none")),
        "/theirs": (200, page("theirs"), "text/html", ("X-Robots-Tag", "otherbot: noindex")),
    }
    started = time.monotonic()
    kb.sync(site.url)
    assert time.monotonic() - started >= 0.05 * (len(site.requests) - 1)
    assert words(kb) == ["allowed", "end", "home", "leaf", "theirs"]
    assert not {"/no/a", "/no/b", "/a-draft", "/beyond"} & set(site.asked())


def test_nothing_is_crawled_while_robots_txt_fails(kb, site):
    site.pages = {"/robots.txt": 503, "/": page("home")}
    with pytest.raises(RagDialogError, match=r"robots\.txt cannot be read.*503"):
        kb.sync(site.url)
    assert site.asked() == ["/robots.txt"]


def test_a_page_under_several_urls_is_indexed_once(kb, site):
    links = "index.html", "a", "a/", "a/#x", "a/?utm_source=x", "a/?v=1", "copy", "print", "old"
    site.pages = {
        "/": page("home", *links, "?id=2", "odd"),
        "/index.html": page("home") + "<footer>12:01</footer>",
        **dict.fromkeys(("/a", "/a/?v=1", "/copy"), page("a")),
        "/a/": page("a"),
        "/print": page("a", head='<link rel="canonical" href="/a/">') + "<p>printed</p>",
        "/old": page("moved", head='<meta http-equiv="refresh" content="0;url=/a/">'),
        "/?id=2": page("second"),
        "/odd": page("odd", head='<link rel="canonical" href="/">'),
    }
    assert len(kb.sync(site.url).added) == 4
    assert words(kb) == ["a", "home", "odd", "second"]
    assert len(kb.sync(site.url).unchanged) == 4


def test_a_server_with_one_page_for_every_path_is_no_trap(kb, site):
    site.otherwise = page("same", "a/", "b/")
    report = kb.sync(site.url)
    assert len(report.added) == 1 and not report.failed and len(site.requests) < 100


def test_the_content_type_and_its_charset_choose_the_reading(kb, site):
    attached = "Content-Disposition", 'attachment; filename="hours.md"'
    site.pages = {
        "/": page("home", "ru", "get?file=1", "picture", "notes.md", "run.py", "empty"),
        "/ru": (200, page("да").encode("koi8-r"), "text/html; charset=KOI8-R"),
        "/get?file=1": (200, "# Hours\nnine", "application/octet-stream", attached),
        "/notes.md": (200, gzip.compress(b"# N\nten"), "text/plain", ("Content-Encoding", "gzip")),
        "/picture": (200, "x", "image/png"),
        "/run.py": plain("print()"),
        "/empty": "<div id=app></div>",
    }
    report = kb.sync(site.url)
    assert words(kb) == ["home", "nine", "ten", "да"] and not report.failed
    assert list(report.partial) == [f"{site.host}/empty.html"]


def test_style_sheets_are_fetched_once_and_their_changes_count(kb, site):
    head = f'<link rel="stylesheet" href="{site.url}/theme.css">'
    hiding = page('a</p><p class="x">secret', head=head)
    site.pages = {"/d/": page("home", "a", head=head), "/d/a": hiding}
    site.pages["/theme.css"] = plain(".x { display: none }")
    kb.sync(site.url + "/d/")
    assert words(kb) == ["a", "home"] and site.asked().count("/theme.css") == 1
    site.pages["/theme.css"] = plain(".x { color: red }")
    kb.sync(site.url + "/d/")
    assert words(kb) == ["a\n\nsecret", "home"]


def test_a_second_run_downloads_changes_drops_the_gone_and_keeps_failures(location, site):
    names = "hub", "edited", "deleted", "banned", "hidden", "failing"
    site.pages = {f"/{name}": page(name) for name in (*names, "deep", "below", "unlinked")}
    site.pages |= {"/": page("home", *names), "/hub": page("hub", "deep")}
    site.pages |= {"/failing": page("failing", "below"), "/edited": page("edited", "unlinked")}
    with open_hashed(location) as kb:
        assert len(kb.sync(site.url, dry_run=True).added) == 10 and not words(kb)
        kb.sync(site.url)
        site.sent.clear()
        assert len(kb.sync(site.url).unchanged) == 10 and not site.sent
        site.pages |= {"/edited": page("new"), "/deleted": 410, "/failing": 503, "/deep": page("x")}
        site.pages["/hidden"] = page("hidden", head='<meta name="robots" content="noindex">')
        site.pages["/robots.txt"] = plain("User-agent: rag-dialog\nDisallow: /banned")
        report = kb.sync(site.url)
        assert sorted(site.sent) == ["/deep", "/edited", "/hidden", "/robots.txt"]
        assert words(kb) == ["below", "failing", "home", "hub", "new", "x"]
        assert list(report.failed) == [site.url + "/failing"]
        assert not [name for name in kb._store.settings() if "crawl" in name]
        assert kb.remove(site.url + "/hub") == [f"{site.host}/hub.html"]
        assert kb.sync(site.url).added == [f"{site.host}/hub.html"]
        assert len(kb.remove(site.url)) == 6 and not kb._store.setting_names("sync: ")


@pytest.mark.parametrize("outage", [500, 404, 403, "<p></p>", page("Back soon")])
def test_an_outage_never_empties_the_index(kb, site, outage):
    site.pages = pages = {"/": page("home", "a"), "/a": page("a")}
    kb.sync(site.url)
    site.pages, site.otherwise = {"/robots.txt": 404}, outage
    with pytest.raises(RagDialogError, match=f"Cannot read {site.url}"):
        kb.sync(site.url)
    assert words(kb) == ["a", "home"]
    site.pages, site.otherwise = pages, 404
    assert len(kb.sync(site.url).unchanged) == 2


def test_pages_are_fetched_again_for_better_readers(kb, site):
    site.pages = {"/": page("home")}
    kb.sync(site.url)
    with kb._store.writing() as writes:
        writes.save_document((old := kb._store.documents()[0])._replace(revision=1))
        writes.drop(kb._store.document_keys(old.name))
    assert kb.sync(site.url).changed == [old.name] and words(kb) == ["home"]


def test_past_a_limit_it_says_so_and_drops_nothing(kb, site, monkeypatch):
    site.pages = {f"/{n or ''}": page(f"p{n}", n + 1) for n in range(6)}
    assert not kb.sync(site.url, max_pages=6).failed
    [cause] = kb.sync(site.url, max_pages=2).failed.values()
    assert "limit of 2 pages" in cause and len(words(kb)) == 6
    monkeypatch.setattr(crawl, "MOST_DOWNLOADED_BYTES", 0)
    site.pages["/"] += " "
    assert "MB" in str(kb.sync(site.url, max_pages=9).failed) and len(words(kb)) == 6


def test_large_responses_and_endless_redirects_fail_by_name(kb, site, monkeypatch):
    monkeypatch.setattr(fetching, "LARGEST_RESPONSE_BYTES", 2**20)
    bomb = 200, gzip.compress(b"a" * 2**22), "text/html", ("Content-Encoding", "gzip")
    site.pages = {"/": page("home", "bomb", "0", "loop"), "/bomb": bomb, "/loop": moved("loop")}
    site.pages |= {f"/{n}": moved(f"/{n + 1}") for n in range(50)}
    failed = kb.sync(site.url).failed
    assert "limit of 1 MB" in failed[site.url + "/bomb"] and "10 redirects" in str(failed)


def test_a_response_that_drips_is_given_up(kb, monkeypatch):
    def drip():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while True:
                connection.sendall(b"a")
                time.sleep(0.02)

    monkeypatch.setattr(fetching, "LONGEST_RESPONSE_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        with pytest.raises(RagDialogError, match="took over the limit"):
            kb.sync(f"http://127.0.0.1:{listener.getsockname()[1]}/")


def test_excluded_pages_are_not_fetched_and_stay_out(kb, site):
    site.pages = {"/g/": page("home", "old/", "old/a", "b.html", "c", "d/")}
    site.pages |= {f"/g/{name}": page(name) for name in ("old/", "old/a", "b.html", "c", "d/")}
    kb.sync(site.url + "/g/")
    site.requests.clear()
    kb.sync(site.url + "/g/", exclude=["old/", "b.*", "/g/d/"])
    kb.sync(site.url + "/g/")
    assert words(kb) == ["c", "home"] and not [p for p in site.asked() if "old" in p]
    assert len(kb.sync(site.url + "/g/", exclude=[]).added) == 4


def test_a_site_and_a_folder_share_an_index(kb, site, write):
    site.pages = {"/": page("home", "a/"), "/a/": page("a")}
    folder = write("docs/b.md", "b").parent
    assert len(kb.sync(folder, site.url, site.url + "/a/").added) == 3
    assert not kb.sync(folder).removed and not kb.sync(site.url).removed
    site.pages, site.otherwise = {}, 500
    assert list(kb.sync(folder, site.url).failed) == [site.url + "/"]
    assert words(kb) == ["a", "b", "home"]
    with pytest.raises(ConflictError):
        Uploads(kb._store, kb._encoder).delete(f"{site.host}/index.html")


def test_credentials_are_sent_and_never_kept(run, site, index, caplog):
    caplog.set_level("INFO")
    site.pages = {"/": page("home", "a?token=hunter2", "b"), "/a": page("a"), "/b": 500}
    url = f"http://me:hunter2@{site.host}/"
    said = run("index", url, "--index", index, "--exclude", "x"), run("show", "--index", index)
    assert site.requests[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    shown = json.loads(run("show", url, "--index", index, "--json")[1])
    assert len(shown) == 2 and "hunter2" not in f"{said}{shown}{caplog.text}"
    assert not any(b"hunter2" in file.read_bytes() for file in index.iterdir())


def test_a_bot_starts_without_its_site_once_it_has_an_index(site, write, encoder):
    file = write("bot.toml", f'knowledge = ["{site.url}/"]\nrerank = false\nthreshold = 0')
    site.otherwise = 503
    with pytest.raises(RagDialogError, match="503"):
        load_bot(file)
    site.pages, site.otherwise = {"/": page("The pool opens at nine.")}, 404
    load_bot(file)
    assert load_bot(site.url, rerank=False).kb.search("pool")
    site.pages, site.otherwise = {}, 503
    reply = load_bot(file).conversation().send("When does the pool open?")
    assert reply.text.endswith(f"[Page ({site.host}/index.html)]({site.url}/)")


@given(st.lists(st.sampled_from([*"/.?#%:@[] \\a中\t", "..", "%2e", "%2F", "//", "http:"])))
def test_a_url_has_one_spelling_and_cannot_climb(parts):
    if url := normalise("".join(parts), "http://a.example/guide/"):
        assert normalise(url) == url and url.isascii() and "#" not in url
        assert ".." not in unquote(url.partition("?")[0]).split("/")[3:]


@pytest.mark.parametrize(
    "during",
    [
        {"/": moved("/login"), "/a": moved("/login?to=a"), "/b": moved("/login?to=b")},
        {path: f"<title>Down</title><p>Request {path} failed" for path in ("/", "/a", "/b")},
    ],
)
def test_a_login_or_a_changing_notice_does_not_empty_the_index(kb, site, during):
    site.pages = {"/": page("home", "a", "b"), "/a": page("a"), "/b": page("b")}
    kb.sync(site.url)
    site.pages = {**during, "/login": page("login", "lost"), "/lost": page("lost")}
    with pytest.raises(RagDialogError, match="one page for every URL"):
        kb.sync(site.url)
    assert words(kb) == ["a", "b", "home"]


def test_a_sitemap_that_is_now_refused_keeps_its_pages(kb, site):
    site.pages = {"/": page("home"), "/a": page("a")}
    site.pages["/sitemap.xml"] = sitemap("url", f"{site.url}/a")
    kb.sync(site.url)
    site.pages["/sitemap.xml"] = 403
    assert kb.sync(site.url).failed and words(kb) == ["a", "home"]
