"""Web pages as generators of documentation write them, and the formats that are read as such."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_dialog import RagDialogError
from rag_dialog.knowledge.readers import read_sections

TABS = "Linux:\n\napt\n\nWindows:\n\nwinget"


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("<a href=f>Form</a> <code><a href=g>g</a></code>", "[Form](https://example.org/d/f) g"),
        ("<pre><span class=linenos>1</span>a\n\nb<button>Copy</button></pre>", "```\na\n\nb\n```"),
        ("<div class=admonition><p class=admonition-title>Note<p>Hot.</div>", "Note:\n\nHot."),
        (
            "<ul role=tablist><li role=tab>Linux<li role=tab>Windows</ul>"
            "<div><div>apt</div><div hidden>winget</div></div>",
            TABS,
        ),
        (
            "<div class=sd-tab-set><label>Linux</label><div>apt</div>"
            "<label>Windows</label><div>winget</div></div>",
            TABS,
        ),
        ("<dl><dt>-v</dt><dt>-V</dt><dd><p>Says more.</dd></dl>", "-v, -V: Says more."),
        (
            "<table><tr><th rowspan=2>Town<th colspan=2>Sunday<tr><th>Adult<th>Child"
            "<tr><td>Ely<td><ul><li>4<li>5</ul><td><img alt=Free></table>",
            "| Town | Sunday Adult | Sunday Child |\n| --- | --- | --- |\n| Ely | 4; 5 | Free |",
        ),
        ("<table><tr><th>Hue<td>Red<tr><th>Cut<td>Slim</table>", "- Hue: Red\n- Cut: Slim"),
        ("<p>10<sup><a href=#n>2</a></sup><p>End.<p id=n>Net.", "10[2]\n\n[2] Net.\n\nEnd."),
        ("<p>Next: <a rel=next href=b>B</a><p>One. <a href=e>Edit this page</a>", "One."),
    ],
)
def test_a_page_reads_as_it_shows(outline, markup, shown):
    page = f"<base href=https://example.org/d/><h1>A<a href=#a>¶</a></h1>{markup}"
    assert outline(page, "a.html") == [("A", shown)]


def test_a_heading_gives_the_id_that_leads_to_it():
    page = (
        "<title/><h2 id=a>A</h2>1<h2><a name=b /><a href=x>B</a></h2>2<a id=c></a><h2>C</h2>3"
        "<section id=d><span id=old></span><h2>D</h2>4<h3>E</h3>5</section>"
    )
    assert [(s.headings[-1], s.anchor) for s in read_sections(page.encode(), "a.xhtml")] == list(
        zip("ABCDE", "abcdd", strict=True)
    )


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (".. code-block:: sh\n   :linenos:\n\n   a\n\n   b", "```\na\n\nb\n```"),
        (".. warning:: Hot\n   to touch.\n\n.. a comment", "Warning:\n\nHot to touch."),
        (".. versionadded:: 2.1", "Added in version 2.1"),
        ("See :ref:`the rules <r>`, :py:func:`~a.b` and :odd:`c`.", "See the rules, b and c."),
        ("|n| at `home`_.\n\n.. |n| replace:: Quill\n.. _home: /h", "Quill at [home](/h)."),
        (
            ".. tabs::\n\n   .. tab:: Linux\n\n      apt\n\n   .. tab:: Windows\n\n      winget",
            TABS,
        ),
        (".. odd::\n   :flag:\n\n   Kept.", "Kept."),
        (".. toctree::\n\n   Fees <fees>", "- Fees"),
        (".. csv-table::\n   :header: A, B\n\n   1, 2", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        ("Free [#]_\n\n.. [#] On Sundays.", "Free [1]\n\n[1] On Sundays."),
    ],
)
def test_restructured_text_gives_the_text_of_any_directive(outline, source, shown, capsys):
    assert outline(f":orphan:\n\nTop\n===\n\n{source}\n", "a.rst") == [("Top", shown)]
    assert capsys.readouterr() == ("", "")


def test_restructured_text_opens_no_file_and_has_sphinxs_anchors(tmp_path, caplog):
    (path := tmp_path / "other").write_text("secret")
    source = f"Late fees\n=========\n\nOne.\n\n.. include:: {path}\n\n.. csv-table::\n"
    source += f"   :file: {path}\n\n安装\n----\n\nTwo."
    sections = read_sections(source.encode(), "a.rst")
    assert [(s.anchor, s.text) for s in sections] == [("late-fees", "One."), ("id1", "Two.")]
    assert "includes from elsewhere" in caplog.text


LINES = [
    "A\n===",
    "B\n---",
    ".. note::",
    "   x",
    ".. tab:: a",
    "`a`_",
    "|b|",
    "== ==",
    "a\n  b",
    "",
]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(LINES), max_size=10))
def test_faulty_restructured_text_keeps_its_prose_and_shows_no_error(lines):
    source = "\n".join([*lines, "\nThe last words."])
    text = " ".join(section.text for section in read_sections(source.encode(), "a.rst"))
    assert "The last words." in text and "ERROR" not in text and "Unknown" not in text


@pytest.fixture
def book(zipped):
    def book(**more):
        names = ("cover", "z", "a", "notes")
        items = "".join(f'<item id="{n}" href="{n}.xhtml"/>' for n in names)
        spine = "".join(f'<itemref idref="{n}"/>' for n in names)
        files = {
            "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
            "b/p.opf": f"<package><title>Bees</title>{items}{spine}"
            '<item href="t.ncx" media-type="application/x-dtbncx+xml"/>'
            '<reference type="cover" href="cover.xhtml"/></package>',
            "b/t.ncx": '<ncx><navPoint><navLabel>Food</navLabel><content src="a.xhtml"/>'
            "</navPoint></ncx>",
            "b/s.css": ".old { display: none }",
            "b/cover.xhtml": "<p>Cover</p>",
            "b/z.xhtml": '<title/><link rel="stylesheet" href="s.css"/><h1>Hives</h1>'
            '<p class="old">West.</p><p>East.'
            '<a epub:type="noteref" href="notes.xhtml#n">1</a></p>',
            "b/a.xhtml": '<p>Syrup, as for <a href="z.xhtml">hives</a>.</p>',
            "b/notes.xhtml": '<aside id="n" epub:type="footnote"><p>Or south.</p></aside>',
        }
        return zipped({name: text for name, text in (files | more).items() if text})

    return book


def test_a_book_is_read_in_its_spines_order_under_its_titles(outline, book):
    assert outline(book(), "a.epub") == [
        ("Bees > Hives", "East.[1]\n\n[1] Or south."),
        ("Bees > Food", "Syrup, as for hives."),
    ]


def test_a_missing_chapter_is_reported(outline, book, caplog):
    assert len(outline(book(**{"b/a.xhtml": ""}), "a.epub")) == 1
    assert "missing chapters: b/a.xhtml" in caplog.text


def test_drm_is_refused_but_a_scrambled_font_is_not(outline, book):
    def locking(name):
        return book(**{"META-INF/encryption.xml": f'<e><CipherReference URI="b/{name}"/></e>'})

    assert outline(locking("f.otf"), "a.epub") == outline(book(), "a.epub")
    with pytest.raises(RagDialogError, match="DRM"):
        outline(locking("a.xhtml"), "a.epub")


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("<svg><title>Included</title><path/></svg>", "Included"),
        ("<span title=No><svg></svg></span>", "No"),
        ("<svg></svg><span class=sr-only style='clip:rect(0,0,0,0)'>Yes</span>", "Yes"),
        ("<svg></svg><span class=sr-only>Yes</span>", "Yes"),
        ("<img src=/i/tick.png>", "✓"),
        ("<svg><use href=#icon-x /></svg>", "✗"),
        ("<i class='fa fa-times'></i> Phone", "✗ Phone"),
        ("<img src=red-cross.png alt=Logo> Red Cross", "Red Cross"),
        ("<img alt=No> Phone", "No Phone"),
        ("<img src=flag@2x.png class=translate-x-1>", ""),
        ("<img alt=Yes style=visibility:hidden>", ""),
    ],
)
def test_an_icon_in_a_cell_gives_its_words(cell, shown):
    markup = f"<h1>A</h1><table><tr><th>Plan<th>Has<tr><td>Solo<td>{cell}</table>"
    [section] = read_sections(markup.encode(), "a.html")
    assert section.text.splitlines()[-1] == f"| Solo | {shown} |"


def test_a_page_needs_no_body_tag(outline):
    markup = "<title>T</title><main><h1>A</h1><p>One.</p></main><p>Two."
    assert outline(markup.replace("main", "article"), "a.html") == [("A", "One.\n\nTwo.")]
    assert outline(markup, "a.html") == [("A", "One.")]


def test_a_menu_of_links_is_left_out_and_one_of_dishes_is_not(outline):
    markup = "<ul class=menu><li><a href=/>Home</a></ul><h1>A</h1><ul class=menu><li>Soup</ul>"
    assert outline(markup, "a.html") == [("A", "- Soup")]


def test_bold_questions_under_the_only_heading_are_headings(outline):
    markup = "<h1>FAQ</h1><p><b>When?</b><p>At six.<p><b>Where?</b><p>In Ely."
    assert outline(markup, "a.html") == [("FAQ > When?", "At six."), ("FAQ > Where?", "In Ely.")]


def test_a_copyright_line_at_the_foot_is_left_out_but_a_cards_foot_is_not(outline):
    page = '<h1>Cards</h1><div class="foot">Fee: 10</div><div class="foot">© Town Library</div>'
    assert outline(page, "a.html") == [("Cards", "Fee: 10")]


def test_the_prose_on_a_books_contents_page_is_read_without_its_entries(outline, book):
    page = (
        '<img src="a.png"/><p>This is the third edition, with a new part on <a href="z.xhtml">hives'
        "</a>.</p><h2>Contents</h2>"
        '<ul><li>Part 1: <a href="z.xhtml">Hives</a></li><li>Food</li></ul>'
    )
    assert outline(book(**{"b/cover.xhtml": page}), "a.epub") == [
        ("Bees", "This is the third edition, with a new part on hives."),
        *outline(book(), "a.epub"),
    ]


def test_a_menu_with_bars_between_its_links_is_left_out(outline):
    page = '<p class="menu"><a href="a">Shop</a> | <a href="b">Help</a></p><h1>Fees</h1><p>None.'
    assert outline(page, "a.html") == [("Fees", "None.")]
