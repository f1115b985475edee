"""Tells a person's name from whatever else is said when one is asked for."""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from rag_dialog.dialogue.understand.extract.meaning import Meanings
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import HAN, fold
from rag_dialog.text.spans import Span

_NEVER = re.compile(
    r"(?<![\w'-])(?:i|i'?m|i'?ve|you|we|it|me|my|our|your|her|him|his|she|they|them|their|us|\w+sel(?:f|ves)"
    r"|self|mine|is|am|are|was|were|has|have|had|not|cannot|(?:ca|do|does|did|is|wo|has|have)n'?t"
    r"|(?:no|some|any|every)(?:body|one|thing)|the|this|that|what|very|really|of|for|with|and)"
    r"(?![\w'-])|[我你您他她咱]|自己|本人"
)
_INTRODUCED = re.compile(
    r"(?:\bname(?:'?s| is|:)|\bcalled|\bcall me|叫|(?:名字|姓名)\w{0,2}[是为:]) ?$"
)
_CAPITALS = 0.04  # what they add to the lead
_NEAREST = 3
_LEAST_LEAD = -0.02
_LEAST_LEAD_OF_A_LIKELY = -0.15


def is_namelike(value: str, span: Span, inputs: ExtractorInput, meanings: Meanings) -> bool:
    """What is said to be a name is taken for one, and a doubtful one that is said twice.

    Names cannot be listed, and many are also words. So it must be about as near to some example
    names as to some other answers.
    """
    text, parts = fold(value), value.split()
    introduced = bool(_INTRODUCED.search(inputs.user.before(span)))
    capitalised = len(parts) > 1 and value.istitle()
    # "Tran My Linh" has a pronoun in it, but "My Son" and "It Hurts" begin with one.
    if _NEVER.match(text) or (_NEVER.search(text) and not capitalised):
        return introduced and capitalised
    if introduced:
        return True
    names, others = (
        np.sort(meanings.cosines(text, _examples(label, _is_latin(text))))[-_NEAREST:].mean()
        for label in ("name", "other")
    )
    likely = text in fold(inputs.previous) or _is_a_known_chinese_name(text)
    least = _LEAST_LEAD_OF_A_LIKELY if likely else _LEAST_LEAD - _CAPITALS * capitalised
    return bool(names - others >= least)


def _is_latin(text: str) -> bool:
    return not re.search(f"[{HAN}]", text)


def _is_a_known_chinese_name(text: str) -> bool:
    if _is_latin(text):
        return False
    import rjieba  # its dictionary takes time and memory that English does not need

    return len(text) == 2 or all(tag.startswith("nr") for _, tag in rjieba.tag(text))


@cache
def _examples(label: str, latin: bool) -> tuple[str, ...]:
    lines = files(__package__).joinpath("names.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return tuple(text for own, text in rows if own == label and _is_latin(text) == latin)
