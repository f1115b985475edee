"""Markdown as documentation sites write it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_dialog.knowledge.readers import read_sections

TABS = "Linux:\n\n```sh\napt x\n```\n\nWindows:\n\nRun setup."
LONG_CODE = "```\n" + "# step\n\nrun --now\n\n" * 300 + "```"


@pytest.fixture
def body(outline):
    def body(text, name="a.md"):
        [(path, shown)] = outline(f"# A\n\n{text}\n", name)
        assert path == "A"
        return shown

    return body


@pytest.mark.parametrize(
    "written",
    [
        '=== "Linux"\n\n    ```sh\n    apt x\n    ```\n\n=== "Windows"\n    Run setup.',
        '<Tabs>\n  <TabItem value="l" label="Linux">\n    ```sh\n    apt x\n    ```\n  </TabItem>\n'
        '  <TabItem label={"Windows"}>Run setup.</TabItem>\n</Tabs>',
        '{% tabs %}\n{% tab title="Linux" %}\n```sh\napt x\n```\n{% endtab %}\n'
        '{% tab title="Windows" %}\nRun setup.\n{% endtab %}\n{% endtabs %}',
        '{{< tabs "os" >}}\n{{% tab "Linux" %}}\n{{< highlight sh >}}\napt x\n{{< /highlight >}}\n'
        '{{% /tab %}}\n{{< tab name="Windows" >}}Run setup.{{< /tab >}}\n{{< /tabs >}}',
        "::::{tab-set}\n:::{tab-item} Linux\n:sync: l\n```sh\napt x\n```\n:::\n"
        ":::{tab-item} Windows\nRun setup.\n:::\n::::",
        "::: tabs\n@tab Linux\n```sh\napt x\n```\n@tab Windows\nRun setup.\n:::",
        "/// tab | Linux\n```sh\napt x\n```\n///\n/// tab | Windows\nRun setup.\n///",
    ],
)
def test_tabs_keep_their_labels(body, written):
    assert body(written) == TABS


def test_the_headings_and_later_paragraphs_of_a_tab_name_it(outline):
    text = '# A\n=== "Mac"\n    One.\n\n    Two.\n\n    ## Undo\n    Three.\n\nFor all.'
    assert outline(text, "a.md") == [
        ("A", "Mac:\n\nOne.\n\n(Mac) Two."),
        ("A > Undo (Mac)", "Three."),
        ("A", "For all."),
    ]


@pytest.mark.parametrize(
    ("name", "top", "tab"),
    [
        ("a.md", "# A\n", '=== "{}"\n    {}\n\n'),
        ("a.rst", "A\n===\n\n", ".. tab:: {}\n\n   {}\n\n"),
    ],
)
def test_each_of_several_long_tabs_is_a_section(name, top, tab):
    prose = "Close it first. " * 12 + "Go."
    text = top + tab.format("Mac", prose) + tab.format("PC", prose) + "For all."
    assert [(s.path, s.anchor, s.text) for s in read_sections(text.encode(), name)] == [
        ("A > Mac", "a", f"Mac:\n\n{prose}"),
        ("A > PC", "a", f"PC:\n\n{prose}"),
        ("A", "a", "For all."),
    ]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('!!! note "Keys"\n    Keep it.', "Keys:\n\nKeep it."),
        ("???+ warning\n\n    Keep it.", "Warning:\n\nKeep it."),
        (":::tip[Keys]\nKeep it.\n:::", "Keys:\n\nKeep it."),
        ("::: warning 注意\n别丢。\n:::", "注意:\n\n别丢。"),
        ("> [!NOTE]\n> Keep it.", "Note:\n\nKeep it."),
        ('{% hint style="danger" %}\nKeep it.\n{% endhint %}', "Danger:\n\nKeep it."),
        ("```{note}\nKeep {ref}`it <keys>`.\n```", "Note:\n\nKeep it."),
        ("<details><summary>More</summary>\n\nKeep it.\n\n</details>", "More:\n\nKeep it."),
        ("::: code-group\n```sh [npm]\nnpm i\n```\n:::", "npm:\n\n```sh\nnpm i\n```"),
        ("import {\n  A } from 'a'\n\nKeep{/* not */} it.", "Keep it."),
        ("export const a = {\n  b: 1,\n\n  c: 2\n}\n\nKeep it.{: .big }", "Keep it."),
        (":material-check: <Cross /> %%time or %%sh", "✓ ✗ %%time or %%sh"),
        ("import duties are due.", "import duties are due."),
        ("[Form][f] or [F].\n\n[f]: /f 'T'", "[Form](/f) or [F](/f)."),
        ("[![ci](https://example.org/badge.svg)](/ci)![A map](m.png){ width=3 }", "A map"),
        ('<a href="/f">Form</a>, [[Fees|the fees]]', "[Form](/f), the fees"),
        ("Free[^1].\n\n[^1]: On Sundays", "Free (On Sundays)."),
        ("10<sup>3</sup> &amp; `&amp;` {% raw %}{{ a.b }}{% endraw %}", "10³ & `&amp;` {{ a.b }}"),
        ("a|b\n:-|-:\n`x|y`|1\\|2", "| a | b |\n| --- | --- |\n| `x｜y` | 1｜2 |"),
        (
            "<table><tr><th>a<th>b</tr>\n\n<tr><td>`x|y`<td>2</table>",
            "| a | b |\n| --- | --- |\n| `x｜y` | 2 |",
        ),
        ("Run:\n\n    <Tab>{{ a.b }}</Tab>", "Run:\n\n```\n<Tab>{{ a.b }}</Tab>\n```"),
        ("```sh\nleft open", "```sh\nleft open\n```"),
    ],
)
def test_a_sites_markup_reads_as_text(body, written, shown):
    assert body(written) == shown


def test_includes_are_reported(body, caplog):
    assert body('One.\n\n--8<-- "fees.md"\n\n{% include hours.html %}') == "One."
    assert "includes from elsewhere: fees.md, include hours.html" in caplog.text


def test_headings_are_plain_and_have_anchors():
    text = "# The `-v` *flag*\na\n## 安装\nb\n## 安装\nc\n## [D](x) {#own}\nd\n<h2 id=e>E</h2>\nf"
    assert [(s.headings[-1], s.anchor) for s in read_sections(text.encode(), "a.md")] == [
        ("The -v flag", "the--v-flag"),
        ("安装", "安装"),
        ("安装", "安装-1"),
        ("D", "own"),
        ("E", "e"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("02-refund_policy.md", "One.", "refund policy"),
        ("docs/billing/index.md", "One.", "billing"),
        ("README.md", "One.", ""),
        ("a.md", "---\ntitle: Keys\n---\n## Limits\nOne.", "Keys > Limits"),
    ],
)
def test_a_page_takes_a_title(outline, name, text, path):
    assert outline(text, name) == [(path, "One.")]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_code_lists_and_tables_stay_with_what_introduces_them(outline, name):
    rows = "| a | b |\n| --- | --- |" + "\n| one | two |" * 300
    parts = ["Alone.", f"Run this.\n\n{LONG_CODE}", f"Fees follow.\n\n{rows}", "Pack.\n\n- a\n- b"]
    assert [text for _, text in outline("\n\n".join(parts), name)] == parts


PIECES = st.sampled_from(
    [
        *("!!! note", '=== "A"', ":::tip", ":::", "<Tab>", "</Tab>", "<!-- a -->", "{{ a.b }}"),
        *("# H", "a|b", "-|-", "[a]: /b", "[a]", "{% x %}", "import a from 'a'", "~~a~~", ""),
    ]
)


@settings(derandomize=True)
@given(st.lists(PIECES, max_size=8), st.lists(PIECES, min_size=1, max_size=8))
def test_fenced_code_is_untouched_whatever_stands_around_it(around, inside):
    code = "```\n" + "\n".join(inside) + "\nend\n```"
    text = "\n\n".join([*around, code, *around])
    texts = [section.text for section in read_sections(text.encode(), "a.md")]
    assert sum(code in each for each in texts) == 1
    assert not any("\ufdd0" <= sign <= "\ufddf" for each in texts for sign in each)


def test_the_name_of_a_source_is_not_the_title_of_its_index(outline):
    assert outline("One.", "docs/index.md") == [("", "One.")]


def test_a_constant_that_a_page_exports_is_filled_in(body):
    text = "export const fee = 49\nexport const plan = 'Pro';\n\n{plan} is {fee}, not `{fee}`."
    assert body(text, "a.mdx") == "Pro is 49, not `{fee}`."


def test_the_short_codes_of_ticks_are_ticks(body):
    assert body("Logs :white_check_mark: SAML :x: a:x:b") == "Logs ✓ SAML ✗ a:x:b"
