"""Takes the characters out of a PDF page, spelled as they are typed."""

import ctypes
import re
import unicodedata
from typing import Any

from pypdfium2 import raw

from rag_dialog.knowledge.readers.glyphs import REDACTED, in_font, is_symbol_font
from rag_dialog.knowledge.readers.pdf_hidden import DROPPED

LINE_END_HYPHEN = "\x02"

# A symbol font has no Latin letters. A private code that leads a line is a bullet.
_MAYBE_SYMBOLS = re.compile("[A-Za-z]+|(?<=[^\n])[\uf020-\uf0ff]|[\uf020-\uf0ff](?=\\d)")
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd-\uffff]")

# Fonts map one shape to both a character and a radical. Unicode normalises only the Kangxi ones.
LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFADA), *range(0xFB00, 0xFB07))
} | {
    ord(radical): character
    for radical, character in zip(
        "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳⼾\xa0\t",
        "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟户  ",
        strict=True,
    )
}


def characters_of(text: Any) -> str:
    # By character, since the indices of the text as a whole can differ from the characters'.
    codes = (raw.FPDFText_GetUnicode(text, at) for at in range(raw.FPDFText_CountChars(text)))
    characters = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)

    def spell(match: re.Match[str]) -> str:
        fonts = {font_of(text, at) for at in {match.start(), match.end() - 1}}
        if not any(map(is_symbol_font, fonts)):
            return match[0]
        pairs = ((each, font_of(text, at)) for at, each in enumerate(match[0], match.start()))
        return "".join(
            in_font(each, font) if is_symbol_font(font) else each for each, font in pairs
        )

    return _MAYBE_SYMBOLS.sub(spell, characters)


def font_of(text: Any, at: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, at, name, len(name), None)
    return name.value.decode("latin-1").rpartition("+")[2]  # without the tag of a subset


def is_garbled(text: Any, characters: str) -> bool:
    """Whether its fonts do not say which letters they draw. Many that do not are in ASCII."""
    inked = [at for at, each in enumerate(characters) if not each.isspace()]
    if len(_UNREADABLE.findall(characters)) > len(inked) / 2:
        return True
    sample = inked[:: len(inked) // 200 + 1]
    unnamed = [characters[at] for at in sample if raw.FPDFText_HasUnicodeMapError(text, at) == 1]
    vowels = sum(each in "aeiouAEIOU" or each.isdigit() for each in unnamed)
    return len(unnamed) > len(sample) / 2 and vowels < 0.2 * len(unnamed)


def tidied(line: str) -> str:
    """A hyphen that ends it is a soft one."""
    text = line.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub("^[\ue000-\uf8ff]", "•", text.replace(LINE_END_HYPHEN, "\xad"))
    text = re.sub(f"{REDACTED[0]}(?: ?{REDACTED[0]})*", REDACTED, text)
    text = re.sub(f" ?{DROPPED}[{DROPPED} ]*(?= )|{DROPPED}", "", text)
    # An unknown sign in a value must not leave another value behind.
    text = re.sub(r"(?<=\d)( ?)[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]+(?=\w)", r"\1□", text)
    return unicodedata.normalize("NFC", _UNREADABLE.sub("", text.translate(LOOK_ALIKES))).strip()
