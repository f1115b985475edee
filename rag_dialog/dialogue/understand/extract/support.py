"""Tests of whether a text that an LLM gave rests on what was said."""

import re

from rag_dialog.dialogue.understand.extract.utterance import Utterance, is_only_a_stance, locate
from rag_dialog.dialogue.understand.extract.values import ExtractorInput
from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, word_set
from rag_dialog.text.numbers import as_digits, find_numbers, find_phones, read_number
from rag_dialog.text.spans import Span
from rag_dialog.text.terms import terms
from rag_dialog.text.times import find_readings

_LEAST_SHARE = 0.6


def is_supported(value: str, message: str, known: str) -> bool:
    """Whether most of its words, and all its figures, are in the message or were `known`."""
    text = fold(message)
    spoken = [span.value for span in (*find_numbers(text), *find_phones(text))]
    figures = {*re.findall(r"\d+", f"{text} {fold(known)}"), *spoken}
    if not set(re.findall(r"\d+", fold(value))) <= figures:
        return False
    own, new = set(terms(value)), {*terms(message), *spoken}
    return bool(own & new) and len(own & (new | set(terms(known)))) >= _LEAST_SHARE * len(own)


def is_spelled(value: str, text: str) -> bool:
    """Whether its letters and digits stand in a row in folded text, however they are spaced."""
    squashed = re.sub(r"[\W_]", "", fold(value))
    return len(squashed) > 2 and squashed in re.sub(r"[\W_]", "", as_digits(text))


def times_agree(value: str, user: Utterance, quote: Span) -> bool:
    """For a span of time, and for an hour whose part of the day only the context gives."""
    hours = [int(hour) % 12 for hour in re.findall(r"(\d\d?):\d\d", value)]
    if hours[1:]:
        said = cue("numbers.any").findall(user.text, quote.start, quote.end)
        return set(hours) <= {read_number(number) % 12 for number in said}
    return any(
        value in e.value.split() for e in find_readings(user.text, True) if e.overlaps(quote)
    )


def is_accepted(inputs: ExtractorInput, value: str, quote: Span | None) -> bool:
    """Whether a value that an LLM took from the bot's last words is one that the user chose."""
    bot = inputs.bot
    span = locate(value, bot.text)
    if span and (bot.ruled_out(span) or _is_a_fact(bot.clause(span).value)):
        return False
    if inputs.user.stance in ("no", "decline", "wait") or not (
        span or locate(value, fold(inputs.shown))
    ):
        return False
    if inputs.user.stance == "yes" and span:
        closed = not inputs.open_question or cue("asking.closed").search(inputs.question)
        if closed and not cue("asking.choice").search(bot.sentence(span).value):
            return True
    said = inputs.user.text[quote.start : quote.end] if quote else ""
    shared = set(terms(said)) & set(terms(fold(value)))
    return not is_only_a_stance(said) and bool(
        shared
        or cue("asking.points").search(said)
        or (inputs.waiting and said and locate(said, bot.text))
    )


def _is_a_fact(clause: str) -> bool:
    return bool(cue("asking.fact").search(clause)) and "?" not in clause


def is_nothing(value: str) -> bool:
    return not value or fold(value) in word_set("answers.nothing")
