"""Writes a list's counter in one of Word's number formats."""

from string import ascii_lowercase

from rag_dialog.text.lexicon import table
from rag_dialog.text.numerals import chinese, roman

_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "decimalFullWidth2": "０１２３４５６７８９",
    "ideographDigital": "〇一二三四五六七八九",
    "taiwaneseDigital": "〇一二三四五六七八九",
    "koreanDigital2": "零一二三四五六七八九",
}
_SERIES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
}
_ALPHABETS = {"Letter": ascii_lowercase, "russian": "абвгдежзиклмнопрстуфхцчшщыэюя"}
_FORMS = {
    "decimalZero": "{:02}",
    "decimalEnclosedParen": "({})",
    "decimalEnclosedFullstop": "{}.",
    "numberInDash": "- {} -",
    "hex": "{:X}",
    "none": "",
}
_COUNTING = ("chineseCounting", "japaneseCounting", "taiwaneseCounting")
_TRADITIONAL = str.maketrans("贰叁陆万", "貳參陸萬")
_LARGEST_WORDED = 9999


def numeral(number: int, form: str) -> str:
    """In figures, if the format is not known or has no sign for it."""
    if form in _DIGITS:
        return str(number).translate(str.maketrans("0123456789", _DIGITS[form]))
    if form in _FORMS or not 0 < number <= _LARGEST_WORDED:
        return _FORMS.get(form, "{}").format(number)
    if form in _SERIES:
        return _SERIES[form][number - 1 : number] or str(number)
    if form.startswith(_COUNTING):
        by_digit = number >= 100 and form in ("chineseCounting", "taiwaneseCounting")
        return numeral(number, "ideographDigital") if by_digit else chinese(number)
    if form in ("chineseLegalSimplified", "ideographLegalTraditional"):
        written = chinese(number, legal=True)
        return written.translate(_TRADITIONAL) if form.endswith("Traditional") else written
    written = _in_letters(number, form)
    return written.upper() if "upper" in form.lower() else written


def _in_letters(number: int, form: str) -> str:
    if form.endswith("Roman"):
        return roman(number)
    if letters := next((each for name, each in _ALPHABETS.items() if name in form), None):
        rounds, place = divmod(number - 1, len(letters))
        return letters[place] * (rounds + 1)  # after z come aa and bb
    if form == "ordinal":
        endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{endings.get(number % 10, 'th')}"
    if form in ("cardinalText", "ordinalText") and number < 100:
        return _in_words(number, form == "ordinalText").capitalize()
    return str(number)


def _in_words(number: int, ordinal: bool) -> str:
    cardinals = table("numbers.ones") | table("numbers.teens") | table("numbers.tens")
    words = {value: word for word, value in cardinals.items()}
    *tens, last = [number] if number in words else [number - number % 10, number % 10]
    ending = words[last]
    if ordinal:
        regular = ending[:-1] + "ieth" if ending.endswith("y") else ending + "th"
        ending = next((w for w, n in table("numbers.ordinals").items() if n == last), regular)
    return "-".join([*(words[each] for each in tens), ending])
