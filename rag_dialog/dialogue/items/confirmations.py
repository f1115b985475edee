"""A confirmation holds only for the values that there were when it was given."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.state import Asked
from rag_dialog.dialogue.understand.extract.options import options_of
from rag_dialog.dialogue.understand.extract.stances import clause_stance
from rag_dialog.text.language import fold
from rag_dialog.text.negation import is_negative

_CONFIRMING = re.compile(
    r"(?<![a-z])(?:confirm|approv|agree|proceed|authori[sz])"
    r"|\b(?:go ahead|(?:shall|should|may|can) (?:i|we)|(?:want|like) me to|you sure|ready to)\b"
    r"|\b(?:correct|right|ok|okay|good|fine)\W*$"
    r"|确[认定]|核对|同意|正确|无误|对[吗么不]|可以吗|好吗|没问题|没错|提交|是否继续",
    re.IGNORECASE,
)
_ABOUT_A_FACT = re.compile(
    r"(?:^|[.?!]\s)(?:is|are|was|were|has|have|had|did|does|any|do(?! you (?:want|wish)))"
    r"(?![a-z])[^.?!]*\??\s*$|[有过][^。？?，,]*[吗没否][^。？?]*[？?]?\s*$|有没有|是不是|是否[有已曾是还]",
    re.IGNORECASE | re.MULTILINE,
)
_DECLINING = re.compile(
    r"\b(?:cancel|abort|stop|quit|reject|den(?:y|ie)|declin|chang|modif|edit|wrong)"
    r"|取消|放弃|算了|拒绝|修改|有误",
    re.IGNORECASE,
)
_QUESTION = 300  # characters, at the end of a reply
_MOST_CHOICES = 3  # yes, no and "change something"


@dataclass(frozen=True)
class Answering:
    """What the bot had said before a message, and the items as they were."""

    asked: Asked
    held: Mapping[str, JsonValue]

    def confirms(self, item: InfoItem, value: JsonValue) -> bool:
        """Any yes is one, but for that to a plain question of fact, such as "Is he awake?"."""
        if not isinstance(value, str):
            return False
        named, question = bool(_CONFIRMING.search(item.name)), self.asked.text
        if not self._agrees(item, value, named):
            return False
        fact = any(map(_ABOUT_A_FACT.search, (item.name, question[-_QUESTION:])))
        return named or not fact or bool(_CONFIRMING.search(question)) or self._read_back()

    def _agrees(self, item: InfoItem, value: str, named: bool) -> bool:
        if poles := options_of(item).poles:
            return value == poles["yes"]
        if _declines(value):
            return False
        if named or clause_stance(value) == "yes":
            return True
        if not 0 < len(item.options) <= _MOST_CHOICES:
            return False
        return bool(_CONFIRMING.search(value)) or any(map(_declines, item.options))

    def _read_back(self) -> bool:
        shown = f"{self.asked.text}\n{self.asked.payload}"
        values = (each for name, each in self.held.items() if not name.startswith("_"))
        return any(str(each) in shown for each in values if each and not clause_stance(str(each)))


def _declines(option: str) -> bool:
    return is_negative(fold(option)) or bool(_DECLINING.search(option))
