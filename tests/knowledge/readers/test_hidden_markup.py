"""A web page or Markdown gives the text that a visitor sees, or can unfold."""

import pytest

from tests.knowledge.hashing import contents, open_hashed

HIDING = [
    ".x { display: none }",
    "<!-- P > SPAN.x, :-odd-browser { DISPLAY : NONE } -->",
    "#y { display: none } .x { display: inline }",
    ".x { display: none !important } #y { display: inline }",
    "span { display: inline } span { display: none }",
    "b ~ [data-for^=st]:not(.z):last-child { display: none }",
    "p:has(b) { & .x { display: none } }",
    "span { display: none } @layer base { #y { display: inline } }",
    "@media screen and (min-width: 40em) { @supports (color: red) { .x { display: none } } }",
    ".x { display: none } @media print { .x { display: inline } }",
    ".x { display: none } .admin .x, .active { display: inline }",
    ".x { visibility: hidden }",
    ".x { opacity: 0 }",
    ".x { font-size: 0 }",
    ".x { color: transparent }",
    ".x { color: #fff }",
    "p { background: navy; color: white } .x { color: rgb(0, 0, 128) }",
    ".x { position: absolute; left: -9999px }",
    ".x { position: absolute; clip: rect(0, 0, 0, 0) }",
    ".x { display: inline-block; max-height: 0; overflow: hidden }",
    ".x { text-decoration: red line-through }",
    ".x { text-decoration-line: line-through } i { text-decoration: none }",
]
HARMLESS = [
    "/* .x { display: none } */ .xx, div .x, .x::before { display: none }",
    ".x { display: none } p .x { display: inline }",
    "@media print { .x { display: none } } @media (max-width: 600px) { .x { display: none } }",
    ".x { visibility: hidden } i { visibility: visible }",
    ".x { font-size: 0 } i { font-size: 12px }",
    ".x { color: #fff; background: url(a.png) }",
    ".x { opacity: 0; animation: fade 1s forwards }",
    ".x { text-decoration: line-through } #y { text-decoration-line: none }",
    "body { display: none }",
    ".x { display: none } p:hover .x, .x.is-open { display: inline }",
    ".x:not(.show) { display: none }",
    ".x { max-height: 0; overflow: hidden } b.active + .x { max-height: 9em }",
]
PAGE = "<style>{}</style><p><b>Fee</b> <span class=x id=y data-for=staff><i>7</i></span>9"


@pytest.mark.parametrize(
    ("css", "shown"), [*((css, "Fee 9") for css in HIDING), *((css, "Fee 79") for css in HARMLESS)]
)
def test_the_cascade_decides_what_is_seen(outline, css, shown):
    assert outline(PAGE.format(css), "a.html") == [("", shown)]


@pytest.mark.parametrize(
    "page",
    [
        "<button aria-controls=a>More</button><p>Or not.<p id=a class=off>Folded.",
        "<a href=#a>Fees</a><p>Or not.<p id=a hidden>Folded.",
        "<b onclick='show(\"a\")'>Fees</b><p>Or not.<p id=a class=off>Folded.",
        "<p>Fees<div role=tabpanel class=off>Folded.</div>",
        "<h2>Fees</h2><p class='faq-answer off'>Folded.",
        "<dl><dt>Why?<dd class=off>Folded.</dl><script src=faq.js></script>",
        "<button>Why?</button><p class=off>Folded.",
        "<h2>Why?</h2><p class=off>Folded.<script>$('.off').toggle()</script>",
        "<p class='off wow fadeInUp'>Folded.",
        "<details><summary>Fees</summary>Folded.</details>",
    ],
)
def test_what_a_visitor_can_unfold_is_kept(outline, page):
    [(_, text)] = outline(f"<style>.off {{ display: none }}</style><h1>Help</h1>{page}", "a.html")
    assert text.endswith("Folded.")


@pytest.mark.parametrize(
    "rest",
    [
        "<p class='old-answer off'>Secret.</p><p>Seen.<script src=a.js></script>",
        "<p>Seen.<p class='old-answer off'>Secret.",
        "<p>Seen.<div class=admin-panel hidden>Secret.</div>",
        "<p>Seen.<section style='display: none'><h2>Staff</h2>Secret.</section>",
        "<div class='accordion-body off'>Seen.<p class=off>Secret.</div>",
    ],
)
def test_what_nothing_unfolds_is_left_out(outline, rest):
    page = f"<style>.off {{ display: none }}</style><h1>Why?</h1>{rest}"
    assert outline(page, "a.html") == [("Why?", "Seen.")]


def test_a_rule_reaches_a_far_sibling(outline):
    page = "<style>hr ~ p { display: none }</style><h1>A</h1><p>Seen.</p><hr>" + "<p>No.</p>" * 99
    assert outline(page, "a.html") == [("A", "Seen.")]


def test_cells_stay_under_their_headers(outline):
    page = (
        "<table><tr><th>Room<th>Mon<th>Tue<th hidden>Cost"
        "<tr><td>Hall<td style='text-decoration: line-through'>5<td>6<td hidden>1"
        "<tr><td>Yard<td colspan=2>7<tr><td colspan=3>Cash only</table>"
    )
    assert outline(page, "a.html")[0][1].split("\n") == [
        "| Room | Mon | Tue |",
        "| --- | --- | --- |",
        "| Hall |  | 6 |",
        "| Yard | 7 | 7 |",
        "| Cash only |  |  |",
    ]


def test_fonts_heights_and_black_bars_are_read_as_they_look(outline):
    page = (
        "<p>5 <span style='font-family: \"Symbol\", serif'>m</span>l, <font face=Symbol>W</font>, "
        "10<span style='vertical-align: super'>3</span>, 11<sub>2</sub>, "
        "<span style='background: black'>Ann</span>."
    )
    assert outline(page, "a.html") == [("", "5 µl, Ω, 10³, 11₂, ███.")]


def test_white_text_is_kept_if_a_missing_style_sheet_may_give_it_a_ground(outline):
    page = "<link rel=stylesheet href=gone.css><p class=banner style='color: white'>Sale."
    assert outline(page, "a.html") == [("", "Sale.")]


def test_style_sheets_beside_a_page_are_followed_and_their_changes_synced(tmp_path, write, zipped):
    files = {
        "help/a.html": '<link rel="stylesheet" href="../my%20css/a.css?v=2"><p><b>7</b><i>8</i>9',
        "my css/a.css": '@import url("b.css"); b { display: none }',
        "my css/b.css": '@import "a.css"; i { display: none }',
    }
    for name, text in files.items():
        write(f"site/{name}", text)
    (tmp_path / "site/copy.zip").write_bytes(zipped(files))
    with open_hashed(tmp_path / "index") as kb:
        kb.sync(tmp_path / "site")
        assert contents(kb) == {"site/help/a.html": {"9"}, "site/copy.zip/help/a.html": {"9"}}
        write("site/my css/b.css", "i { color: red }")
        assert kb.sync(tmp_path / "site").changed == ["site/help/a.html"]
        assert contents(kb)["site/help/a.html"] == {"89"}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("£~~7~~9, ~~two\nlines~~ok", "£9, ok"),
        ("£<del>7</del><S>8</S><b>9</b>", "£9"),
        ('£<span style="display:none">7 <a href="x">8</a></span>9', "£9"),
        ("<style>\n.old { display: none }\n</style>\n\n£<i class=old>7</i>9", "£9"),
        ("£9\n\n<div hidden>\n\n## Staff\n\n```\n7\n```\n\n</div>", "£9"),
        ("£9<script>if (a<b) c = '<i>7</i>'</script>", "£9"),
        ('£9\n\n[//]: # (was 7)\n[note]: <> "or 8"', "£9"),
        ("£9\n\n<!-- was 7 <!-- or 8 -->", "£9"),
    ],
)
def test_markdown_leaves_out_what_its_page_would_not_show(outline, written, shown):
    assert outline(f"# A\n{written}\n# B\nNext.", "a.md") == [("A", shown), ("B", "Next.")]


@pytest.mark.parametrize(
    "written",
    [
        "3~~5天或7~~9天, ~5 or ~6, a ~~ b ~~ c",
        "`~~7~~` and ``<s>`7`</s>``\n\n~~~\n<p hidden>7</p>\n~~~",
        "Put <script> or <s> in **bold** & a < b.",
        "Send <your-key> as <Name>, in <item>7</item>, to {{name}} at [1, 2] or a[0][1].",
    ],
)
def test_other_markdown_stays_as_written(outline, written):
    assert outline(f"# A\n{written}", "a.md") == [("A", written)]
