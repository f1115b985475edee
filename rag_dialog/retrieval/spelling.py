"""Respells a message's typing mistakes and codes as the documents have them."""

import re
from string import ascii_lowercase

from rag_dialog.knowledge.keywords import number_terms
from rag_dialog.knowledge.view import View
from rag_dialog.text.codes import find_codes
from rag_dialog.text.dictionary import english_dictionary
from rag_dialog.text.terms import terms

_WORD = re.compile(r"(?<![\w'’./@-])[A-Za-z][a-z]{3,15}(?![\w'’/@-])")
_MOST_WORDS = 6
_SHORT = 4  # letters. So short a word is near many others, and is only unscrambled


def respell(message: str, view: View) -> str:
    """Only what the documents lack is changed, and never a real word: "scald" is not "scalp"."""

    def frequency(text: str) -> int:
        found = terms(text)
        return int(view.frequencies(number_terms(found)).min()) if found else 1

    for start, end, series, number, sure, _ in reversed(find_codes(message)[:_MOST_WORDS]):
        if series != "#" and (sure or len(series) < _SHORT) and not frequency(message[start:end]):
            forms = f"{series}{number}", *[f"{series}-{number}"] * sure
            if form := next(filter(frequency, forms), None):
                message = message[:start] + form.upper() + message[end:]
    unknown = [each for each in _WORD.finditer(message) if not frequency(each[0])]
    for found in reversed([e for e in unknown if not is_a_word(e[0].lower())][:_MOST_WORDS]):
        name = found[0][0].isupper() and found.start() > 0  # one letter tells many apart
        if meant := _commonest(_one_slip_from(found[0].lower(), only_swaps=name), view):
            message = message[: found.start()] + meant + message[found.end() :]
    return message


def _commonest(words: list[str], view: View) -> str | None:
    """The index has only stems, and a mere stem with some ending is no word."""
    stemmed = [(word, stem) for word in words for stem in terms(word)]
    counts = view.frequencies(number_terms(stem for _, stem in stemmed)).tolist()
    known = [
        (is_a_word(word), count, word)
        for (word, stem), count in zip(stemmed, counts, strict=True)
        if count and (word == stem or is_a_word(word))
    ]
    return max(known)[2] if known else None


def _one_slip_from(word: str, only_swaps: bool) -> list[str]:
    """The first letter is seldom the one that is wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    found = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if tail[1:]]
    if len(word) > _SHORT and not only_swaps:
        found += [head + tail[1:] for head, tail in cuts]
        found += [h + each + t[n:] for h, t in cuts for each in ascii_lowercase for n in (0, 1)]
    return sorted(set(found) - {word})


def is_a_word(word: str) -> bool:
    return word in english_dictionary()
