"""Holds back the values that must be asked about, whichever extractor found them."""

from rag_dialog.dialogue.understand.extract.asking import asked_items
from rag_dialog.dialogue.understand.extract.mentions import Finder
from rag_dialog.dialogue.understand.extract.profiles import Profile, profile
from rag_dialog.dialogue.understand.extract.values import Extracted, ExtractorInput, Unclear, Value
from rag_dialog.text.language import fold
from rag_dialog.text.spans import Span
from rag_dialog.text.times import find_readings
from rag_dialog.text.vagueness import UNCLEAR


def hold_back(inputs: ExtractorInput, extracted: Extracted) -> None:
    """Moves them from `extracted.values` to `extracted.unclear`."""
    if not extracted.values:
        return
    items = [profile(item) for item in inputs.items]
    finder = Finder(inputs, inputs.user, asked_items(inputs, items))
    for item in items:
        name = item.item.name
        if (value := extracted.values.get(name)) is None or value.span is None:
            continue
        if vague := _vague(finder, item, value, value.span):
            del extracted.values[name]
            extracted.unclear[name] = _describe(
                item, inputs.message[vague.start : vague.end].strip()
            )


def _vague(finder: Finder, item: Profile, value: Value, span: Span) -> Span | None:
    """An option may itself be a range, and an LLM may give one where that is wanted."""
    if value.text == UNCLEAR:
        return span
    if item.item.json or (item.kind == "time" and str(value.text).count(":") > 1):
        return None
    for vague in finder.vague(item):
        whole = span.start <= vague.start and vague.end <= span.end
        counts = str(value.text).isdecimal()
        if vague.overlaps(span) and not (item.item.options and whole and not counts):
            return vague
    return None


def _describe(item: Profile, said: str) -> Unclear:
    if item.kind in ("time", "datetime") and not item.item.options:
        times = find_readings(fold(said), asked=True)
        halves = len(times) == 1 and " " in times[0].value and times[0].end == len(said)
        alone = halves and (item.kind == "datetime" or not times[0].start)
        return Unclear("half of the day" if alone else "time", said)
    if item.kind == "date":
        return Unclear("date", said)
    return Unclear("number" if item.kind == "number" else "option", said)
