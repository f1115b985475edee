"""What an item's name and constraint say about its values."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rag_dialog.dialogue.items.context import item_name
from rag_dialog.dialogue.items.declarations import InfoItem, Kind
from rag_dialog.text.terms import words

NAMES = ("person", "name", "place")

_DATE_FORMAT = re.compile(
    r"y{4}[-/.年]?m{1,2}[-/.月]?d{1,2}日?|(?:mm[-/.]dd|dd[-/.]mm)[-/.]y{4}", re.IGNORECASE
)
_TIME_FORMAT = re.compile(r"hh[:：]mm", re.IGNORECASE)
_NAMED: dict[Kind, str] = {
    "text": r"^(?:is|are|has|have|does|whether|if|wants?|needs?|confirm\w*)\b|是否|确认",
    "phone": r"\b(?:(?:tele|cell)?phone|mobile|tel|contact number)\b(?! (?:model|brand|type))"
    r"|(?:电话|手机)(?:号码?)?$|联系方式",
    "number": r"\b(?:age|number of|num|count|how many|quantity|amount|(?:party|group) size"
    r"|hours|days|nights|guests|people)\b|(?:年龄|[人天个次张件晚间]数|数量|金额)$",
    "code": r"\b(?:number|no|id|code|postcode|zip)$|(?:号码|[编证单卡班工学账]号)$",
    "datetime": r"\bdate (?:and )?time\b|\bdatetime\b|日期和?时间",
    "date": r"\b(?:date|birthday)\b|\bday$|(?:日期|生日|哪天|年月日)$",
    "time": r"\btime$|^time\b|(?:时间|时刻|钟点)$",
    "person": r"^(?:(?:patient|user|customer|client|passenger|guest|caller|contact|traveller"
    r"|traveler|full|first|last|your)s? )*name$|^name of (?:the )?(?:patient|user|caller)$"
    r"|^(?:患者|病人|用户|客户|顾客|乘客|旅客|\w{2}人)?的?(?:姓名|名字|称呼)$",
    "place": r"\b(?:city|town|destination|origin|country)\b|(?:城市|目的地|出发地|国家)$",
    "name": r"\bname\b|(?:姓名|名字|名称)$",
}
_NUMERIC = re.compile(
    r"\b(?:integer|whole number|numeric)\b|^(?:a number$|(?:the )?number of |how many )"
    r"|整数|纯数字|只填数字|^数字$"
)
_PAST = re.compile(r"birth|born|onset|incident|accident|purchase|began|出生|生日|发病|发生|购买")
_CACHED = 8192


@dataclass(frozen=True, eq=False)
class Profile:
    item: InfoItem
    kind: Kind
    label: str
    """The name as it would be said."""
    labels: tuple[str, ...]
    """With its synonyms, in lower case."""
    cues: frozenset[str]
    """The terms of those, which point to this item when a value would fit several."""
    own_terms: frozenset[str]
    """With the constraint's. Words that merely name the item are no value for it."""
    date_format: str
    formatted: bool
    """Whether the constraint demands a format, so that no other wording may be stored."""
    past: bool
    """Whether "Monday" is the last one and not the next."""

    @property
    def free(self) -> bool:
        """Whether a direct answer can be stored as it was said."""
        closed = self.item.options and not self.item.open_ended
        worded = self.kind in ("text", "time", *NAMES)
        return worded and not (closed or self.formatted or self.item.json)


@lru_cache(_CACHED)
def profile(item: InfoItem) -> Profile:
    spoken = [_spoken(item_name(name)) for name in (item.name, *item.synonyms)]
    labels = tuple(label.lower() for label in spoken)
    cues = frozenset(term for label in labels for term in words(label))
    date, time = _DATE_FORMAT.search(item.constraint), _TIME_FORMAT.search(item.constraint)
    kind = item.kind or _kind(labels[0], item.constraint.lower(), bool(date), bool(time))
    return Profile(
        item=item,
        kind="text" if item.json else kind,
        label=spoken[0],
        labels=labels,
        cues=cues,
        own_terms=cues | frozenset(words(item.constraint)),
        date_format=date[0].upper() if date else "YYYY-MM-DD",
        formatted=bool(date or time),
        past=bool(_PAST.search(labels[0])),
    )


def _spoken(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: f" {found[0].lower()}", name)
    return " ".join(re.sub(r"[_-]", " ", spaced).split()) or name


def _kind(label: str, constraint: str, date: bool, time: bool) -> Kind:
    named = next((kind for kind, pattern in _NAMED.items() if re.search(pattern, label)), None)
    if date:
        return "datetime" if time else "date"
    if time:
        return "time"
    return named or ("number" if _NUMERIC.search(constraint) else "text")
