"""Words a prompt with no LLM, where all that it asks for is a question or a line.

"Thank the user and ask for their address" is "Thank you. What is your address?".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.references.wording import in_words, is_opaque, spoken_options
from rag_dialog.dialogue.texts import saying
from rag_dialog.dialogue.understand.extract.profiles import profile
from rag_dialog.text.language import Language, detect_language, fold
from rag_dialog.text.lexicon import cue, entries

LONGEST_PROMPT = 2000
"""In characters. A longer one is taken to do real work."""

_MOST_OFFERED = 8
_KEPT = re.compile(r""""[^"]*"|“[^“”]*”|「[^「」]*」|‘[^‘’]*’|(?<!\w)'[^']*'(?!\w)|\{[^{}\n]+\}""")
_FIRST_MARK = 0xF0000  # of private use, so that no rule touches a quotation or a name
_MARK = re.compile("[\U000f0000-\U000fffff]")
_VALUE = re.compile(r"\{([^{}\n]+)\}")
_PUNCTUATION = " \n,.;:!?，。；：！？、"
_COURTESIES = {
    "greet": "prompts.greet",
    "introduce": "prompts.introduce",
    "thank": "prompts.thank",
    "apologise": "prompts.apologise",
    "reassure": "prompts.reassure",
    "goodbye": "prompts.goodbye",
}


@dataclass(frozen=True)
class PlainPrompt:
    prompt: str
    role: str = ""
    """The bot's, for introducing itself."""
    asks: InfoItem | None = None
    """The item that it is the question for."""
    known: Sequence[InfoItem] = ()
    """What a read-back that names no item reads back."""

    def template(self) -> str | None:
        """A text in which `{name}` is an item, or None if only an LLM can carry it out."""
        if len(self.prompt) > LONGEST_PROMPT or _MARK.search(self.prompt):
            return None
        return _Wording(self).whole()


class _Wording:
    def __init__(self, plain: PlainPrompt) -> None:
        self._plain, self._kept = plain, _KEPT.findall(plain.prompt)
        marks = (chr(_FIRST_MARK + place) for place in range(len(self._kept)))
        self._text = _KEPT.sub(lambda _: next(marks), plain.prompt)
        self._language: Language = detect_language(self._text, detect_language(plain.prompt))
        self._asked = False

    def whole(self) -> str | None:
        lines, item = [], self._plain.asks
        for step in self._steps():
            line = self._line(step)
            if line is None and (item is None or self._has("prompts.work", step)):
                return None
            lines.append(self._values(step) if line is None else line)
        if item:
            lines += [] if self._asked else [self._question(item)]
            lines.append(self._options(item, self._restored(" ".join(lines))))
        text = self._say("space").join(dict.fromkeys(filter(None, lines)))
        return self._restored(text) or None

    def _steps(self) -> list[str]:
        """It is cut before each verb that instructs, so what is to be told stays whole."""
        cuts = list(cue("prompts.next_step").finditer(fold(self._text)))
        starts, ends = [0, *(e.end() for e in cuts)], [*(e.start() for e in cuts), None]
        steps = (self._text[a:b].strip(_PUNCTUATION) for a, b in zip(starts, ends, strict=True))
        return [rest for step in steps if (rest := self._after("prompts.lead_in", step))]

    def _line(self, step: str) -> str | None:
        if (said := self._after("prompts.say", step)) and _MARK.fullmatch(said):
            self._asked |= self._restored(said).endswith(("?", "？"))
            return said
        if self._has("prompts.manner", step) or (
            self._plain.asks and self._after("prompts.offer", step) is not None
        ):
            return ""
        if self._has("prompts.conditional", step):
            return None
        if (told := self._after("prompts.tell", step)) is not None:
            return self._statement(told)
        if self._has("prompts.work", step):
            return None
        if self._after("prompts.read_back", step) is not None:
            return self._read_back(step)
        if (asked := self._after("prompts.ask", step)) is not None:
            return self._ask(asked)
        for name, key in _COURTESIES.items():
            if (rest := self._after(key, step)) is not None:
                return self._courtesy(name, rest)
        return None

    def _courtesy(self, name: str, rest: str) -> str:
        role = self._plain.role
        line = "" if name == "introduce" and not role else self._say(name).format(role=role)
        quoted = (e for e in _MARK.findall(rest) if not _VALUE.fullmatch(self._source(e)))
        return self._say("space").join(filter(None, [line, *quoted, self._values(rest)]))

    def _statement(self, told: str) -> str | None:
        """ "Tell them the price" leaves the price to the LLM, and "that it is free" does not."""
        if _MARK.fullmatch(told):
            return told
        stated = self._has("prompts.statement", told) or _MARK.search(told)
        if not stated or self._has("prompts.untold", told):
            return None
        return self._sentence(self._rewritten("prompts.statements", told), "full_stop")

    def _read_back(self, step: str) -> str | None:
        named = self._values(step)
        if not named and self._has("prompts.details", step):
            named = self._listed([each.name for each in self._plain.known]) or self._say("noted")
        if named or self._plain.asks:
            return named
        return self._statement(self._after("prompts.read_back", step) or "")

    def _ask(self, asked: str) -> str | None:
        """A wording that no rule turns into a question gives way to the item's own."""
        question = self._rewritten("prompts.questions", self._rewritten("prompts.you", asked))
        if not question.endswith(("?", "？")) or self._has("prompts.aside", question):
            return None
        self._asked = True
        return question[0].upper() + question[1:]

    def _question(self, item: InfoItem) -> str:
        own = profile(item)
        if own.options.poles:
            checks = self._has("prompts.checks", self._text)
            return self._say("is_it_right" if checks else "which")
        if 0 < len(item.options) <= _MOST_OFFERED:
            return self._say("which")
        if not is_opaque(item.name):
            return self._say("what_is").format(item=self._label(item.name))
        described = self._label(_VALUE.sub("", item.constraint).strip(_PUNCTUATION))
        return self._say("give").format(item=described) if described else self._say("go_on")

    def _options(self, item: InfoItem, said: str) -> str:
        wordings = list(spoken_options(item).values())
        yes_or_no = profile(item).options.poles and self._say("which") not in said
        if yes_or_no or len(wordings) > _MOST_OFFERED or all(e in said for e in wordings):
            return ""
        return self._say("options").format(options=self._say("comma").join(wordings))

    def _values(self, step: str) -> str:
        sources = "".join(map(self._source, _MARK.findall(step)))
        return self._listed(_VALUE.findall(sources))

    def _listed(self, names: Sequence[str]) -> str:
        pairs = [
            f"{{{name}}}"
            if is_opaque(name)
            else self._say("pair").format(item=self._label(name), value=f"{{{name}}}")
            for name in dict.fromkeys(names)
        ]
        return self._sentence(self._say("comma").join(pairs), "full_stop") if pairs else ""

    def _label(self, name: str) -> str:
        return self._rewritten("prompts.labels", in_words(name))

    def _sentence(self, text: str, end: str) -> str:
        return text[:1].upper() + text[1:] + self._say(end)

    def _rewritten(self, name: str, text: str) -> str:
        if name == "prompts.statements":
            text = self._rewritten("prompts.you", text)
        for pattern, replacement in entries()[name][self._language]:
            text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
        return text

    def _after(self, name: str, step: str) -> str | None:
        """What follows the cue, if the step begins with it."""
        found = cue(name, self._language).match(fold(step))
        return step[found.end() :].strip(_PUNCTUATION) if found else None

    def _has(self, name: str, text: str) -> bool:
        return bool(cue(name, self._language).search(fold(text)))

    def _source(self, mark: str) -> str:
        return str(self._kept[ord(mark) - _FIRST_MARK])

    def _restored(self, text: str) -> str:
        def kept(found: re.Match[str]) -> str:
            source = self._source(found[0])
            return source if source.startswith("{") else source[1:-1]

        return _MARK.sub(kept, text)

    def _say(self, case: str) -> str:
        return saying("say.plain", case)[self._language]
