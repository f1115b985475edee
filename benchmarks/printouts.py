"""Web pages in the layouts of office documents, and the PDFs that Chromium prints of them."""

import random
import shutil
from collections.abc import Iterator, Sequence
from html import escape

_NAMES = {
    "en": "Alder Birch Cedar Damson Elder Fir Gorse Hazel Ivy Juniper Larch Maple Oak Pine Rowan",
    "zh": "春江 夏荷 秋叶 冬雪 东湖 南山 西园 北辰 青竹 白鹭 红枫 金桂 银杏 松涛 柳岸",
}
_KINDS = {"en": "room suite hall studio", "zh": "会议室 套房 大厅 教室"}
_HEADS = {
    "en": ["Place", "Weekday", "Weekend price", "Deposit", "Seats", "Late fee", "Notes"],
    "zh": ["场地", "平日", "周末价格", "押金", "座位", "超时费", "备注"],
}
_TABLE_STYLES = (
    "td, th {border: 1px solid}",
    "td, th {border: 1px solid; vertical-align: top}",
    "td, th {border-bottom: 1px solid #999}",
    "table {border: solid; border-width: 2px 0} th {border-bottom: 1px solid}"
    " td {vertical-align: top}",
    "td {vertical-align: top}",
    "tr:nth-child(even) {background: #eee} th {background: #345; color: white}",
)
_HEADING_STYLES = ("", "h2 {font-size: 1em}", "h2 {font-size: 1.3em; font-weight: normal}")
_WATERMARKS = ("", "", "transform: rotate(-40deg); font-size: 70pt", "font-size: 60pt")


def page(seed: int, language: str, paragraphs: Sequence[str]) -> str:
    """In one to three columns, with tables that have gaps, and perhaps a watermark."""
    chance = random.Random(seed)
    columns, watermark = chance.choice((1, 1, 2, 2, 3)), chance.choice(_WATERMARKS)
    texts = iter(chance.sample(paragraphs, 40))
    parts = []
    for number in range(1, 9):
        parts.append(f"<h2>{number}. {_name(chance, language).title()}</h2>")
        parts += (f"<p>{escape(next(texts))}</p>" for _ in range(chance.randint(1, 3)))
        if columns < 3 and chance.random() < 0.5:
            parts.append(_table(chance, language, 2 if columns > 1 else 5, next(texts)))
    style = f"""
        @page {{margin: 2.2cm; @top-left {{content: "House rules"; font-size: 8pt}}
            @bottom-center {{content: counter(page); font-size: 8pt}}}}
        body {{font: {chance.choice((9, 10, 11))}pt/{chance.choice((1.2, 1.4, 1.7))}
            {chance.choice(("serif", "sans-serif"))}; print-color-adjust: exact}}
        main {{columns: {columns}; column-gap: {chance.choice((1.5, 2.5))}em}}
        p {{text-align: {chance.choice(("left", "justify"))}; overflow-wrap: anywhere;
            {chance.choice(("", "", "margin: 0; text-indent: 2em"))}}}
        table {{border-collapse: collapse; margin: 1em 0; {chance.choice(("", "width: 100%"))}}}
        td, th {{padding: 0.2em 0.7em; text-align: {chance.choice(("left", "center", "right"))}}}
        td:first-child, th:first-child {{text-align: left}} tr {{break-inside: avoid}}
        td:last-child {{overflow-wrap: anywhere; min-width: 3.5em}}
        aside {{position: fixed; top: 40%; left: 20%; opacity: 0.15; {watermark}}}
        {chance.choice(_TABLE_STYLES)} {chance.choice(_HEADING_STYLES)}"""
    return (
        f"<!doctype html><html lang={language}><meta charset=utf-8><style>{style}</style>"
        f"<h1>Guide {seed}</h1><main>{''.join(parts)}</main>{'<aside>DRAFT' * bool(watermark)}"
    )


def printed(pages: Sequence[str]) -> Iterator[bytes]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for each in pages:
            tab.set_content(each)
            yield tab.pdf(format="A4", print_background=True)


def _name(chance: random.Random, language: str) -> str:
    words = (chance.choice(each[language].split()) for each in (_NAMES, _KINDS))
    return (" " if language == "en" else "").join(words)


def _table(chance: random.Random, language: str, widest: int, prose: str) -> str:
    heads, noted = _HEADS[language][: chance.randint(3, widest + 1)], chance.random() < 0.4
    heads[-1:] = _HEADS[language][-1:] if noted else heads[-1:]
    rows = []
    for _ in range(chance.choice((3, 4, 6, 9, 25))):
        cells = [f"{chance.randint(5, 2000):,}" * (chance.random() < 0.8) for _ in heads[1:]]
        if noted:
            words = prose.split() if language == "en" else list(prose)
            cells[-1] = (" " if language == "en" else "").join(words[: chance.randint(0, 22)])
        rows.append("".join(f"<td>{escape(c)}</td>" for c in (_name(chance, language), *cells)))
    head = "".join(f"<th>{each}</th>" for each in heads)
    return f"<table><thead><tr>{head}</thead><tr>{'<tr>'.join(rows)}</table>"
