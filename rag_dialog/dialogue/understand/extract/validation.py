"""Holds back a value that is unclear, or a time that is over, whichever extractor found it."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import JsonValue

from rag_dialog.dialogue.understand.extract.candidates import Finder
from rag_dialog.dialogue.understand.extract.polarity import Question, objection
from rag_dialog.dialogue.understand.extract.profiles import Profile, profile
from rag_dialog.dialogue.understand.extract.utterance import is_only_a_stance
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Unclear, Value
from rag_dialog.text.dates import read_date
from rag_dialog.text.language import fold, plain_words
from rag_dialog.text.lexicon import cue
from rag_dialog.text.spans import Span
from rag_dialog.text.times import find_parts_of_the_day, find_readings
from rag_dialog.text.vagueness import UNCLEAR


def hold_back(inputs: ExtractorInput, extracted: Extracted) -> None:
    """Moves those that must be asked about from `values` to `unclear`."""
    if not extracted.values:
        return
    finder = Finder(inputs, inputs.user, inputs.asked)
    for item in inputs.profiles:
        name = item.name
        if (value := extracted.values.get(name)) is None or value.span is None:
            continue
        if vague := _vague(finder, item, value, value.span):
            del extracted.values[name]
            extracted.unclear[name] = _describe(
                item, inputs.message[vague.start : vague.end].strip()
            )


def note_what_was_missed(inputs: ExtractorInput, extracted: Extracted) -> None:
    """The same question again, with no reason, would leave the user thinking that it was taken."""
    user, waiting = inputs.user, inputs.waiting and profile(inputs.waiting)
    if extracted.intents or extracted.question:  # those explain the words that were doubted
        extracted.unclear = {k: v for k, v in extracted.unclear.items() if v.what != "meaning"}
    if not waiting or not waiting.options.all or extracted.intents or extracted.question:
        return
    if extracted.unclear or extracted.retracted or extracted.values.keys() - {waiting.name}:
        return
    if user.stance in ("yes", "no") and is_only_a_stance(inputs.message):
        question = Question(inputs.bot)
        closed = cue("asking.polls").search(question.clause) and not question.open
        if closed and not (extracted.values or extracted.declined or inputs.after_answer):
            extracted.unclear[waiting.name] = Unclear("meaning", inputs.message.strip())
    elif objection(waiting.options) and (
        user.corrects(Span(0, 0)) or cue("corrections.objection").search(user.text)
    ):
        answer = extracted.values.get(waiting.name)
        objects = answer is None or answer.text == objection(waiting.options)
        read_back = cue("confirmations.asks").search(inputs.question) and inputs.values
        states = cue("corrections.states").search(plain_words(inputs.message))
        extracted.missed_correction = bool(objects and read_back and states)


def is_timed(item: Profile) -> bool:
    options = item.options
    times = options.all and find_readings(fold(options.all[0]))
    return item.kind in ("date", "time", "datetime") or bool(options.hours or times)


def find_elapsed(
    items: Sequence[Profile],
    held: Mapping[str, JsonValue],
    new: Mapping[str, JsonValue],
    now: datetime,
    question: str,
) -> list[Profile]:
    """The items whose time the `new` values leave behind `now`, unless it is a past one that the
    item or the bot's `question` is after."""
    values, found = {**held, **new}, []
    dates = [each for each in items if each.kind == "date"]
    for item in (each for each in items if is_timed(each) and each.kind != "date"):
        if not isinstance(value := values.get(item.name), str):
            continue
        day, _, clock = value.rpartition(" ")
        if own := read_date(day, item.date_format):
            pair, days = [item], {own}
        else:
            its = [each for each in _dates_of(item, dates) if values.get(each.name)]
            pair, clock = [item, *its], value
            days = {read_date(str(values[e.name]), e.date_format) or now.min for e in its}
        about = " ".join([question, *(f"{e.label} {e.item.constraint}" for e in pair)])
        ahead = not (any(each.past for each in pair) or cue("past.asked").search(fold(about)))
        changed = any(each.name in new for each in pair)
        if ahead and changed and days == {now.date()} and _is_over(fold(clock), now):
            found.append(item)
    return found


def _dates_of(time: Profile, dates: Sequence[Profile]) -> list[Profile]:
    """A return time goes with the return date."""
    fits = [(len(each.cues & time.cues), each.ends == time.ends) for each in dates]
    return [each for each, fit in zip(dates, fits, strict=True) if fit == max(fits)]


def _is_over(value: str, now: datetime) -> bool:
    """Of a time, of a range of times, or of a part of the day."""
    if times := [each for span in find_readings(value) for each in span.value.split()]:
        written = re.fullmatch(r"\d\d:\d\d", value)
        return (value if written else max(times)) < f"{now:%H:%M}"
    parts = find_parts_of_the_day(value)
    return bool(parts) and parts[-1][1].stop <= now.hour


def _vague(finder: Finder, item: Profile, value: Value, span: Span) -> Span | None:
    """An option may itself be a range, and an LLM may give one where that is wanted."""
    if value.text == UNCLEAR:
        return span
    if item.item.json or (item.kind == "time" and str(value.text).count(":") > 1):
        return None
    for vague in finder.vague(item):
        whole = span.start <= vague.start and vague.end <= span.end
        counts = str(value.text).isdecimal()
        if vague.overlaps(span) and not (item.options.all and whole and not counts):
            return vague
    return None


def _describe(item: Profile, said: str) -> Unclear:
    if item.kind in ("time", "datetime") and not item.options.all:
        times = find_readings(fold(said), asked=True)
        halves = len(times) == 1 and " " in times[0].value and times[0].end == len(said)
        alone = halves and (item.kind == "datetime" or not times[0].start)
        return Unclear("half of the day" if alone else "time", said)
    if item.kind == "date":
        return Unclear("date", said)
    return Unclear("number" if item.kind == "number" else "option", said)
