"""What the wording of an intent or a message says, apart from its subject."""

import re

# "The user asks about" says nothing of the subject, and makes all intents look alike.
_FRAME = re.compile(
    r"^(?:(?:(?:the |an? )?\w+ )??(?:is )?"
    r"(?:(?:asks?|asking|[ei]nquires|queries|requests|wants(?: to (?:know|see|check))?)"
    r"(?: (?:about|for|whether|if))?)\s+"
    r"|(?:check|get|look up)\s+"
    r"|(?:用户|客户|顾客)?(?:想要?)?(?:询问|查询|咨询|知道|了解|查看))",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(r"^\W*(?:(?:and|but|or|(?:what|how) about)\b|那)|呢\W*$", re.IGNORECASE)
_FIRST_PERSON = {"their": "my", "they": "I", "自己的": "我的"}


def as_said(intent: str) -> str:
    """`check_leave_balance` is "leave balance", and "asks about their room" is "my room"."""
    words = " ".join(intent.replace("_", " ").split()) or intent
    matter = _FRAME.sub("", words) or words
    return re.sub(r"\b(?:their|they)\b|自己的", lambda found: _FIRST_PERSON[found[0]], matter)


def is_connected(message: str) -> bool:
    """Whether it is joined to the last one, as "and for children?" is and "late fees?" is not."""
    return bool(_CONNECTIVE.search(message))
