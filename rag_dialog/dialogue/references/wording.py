"""What the wording of an intent or a message says, apart from its subject."""

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue, table


def as_said(intent: str) -> str:
    """`check_leave_balance` is "leave balance", and "asks about their room" is "my room"."""
    words = " ".join(intent.replace("_", " ").split()) or intent
    # "The user asks about" says nothing of the subject, and makes all intents look alike.
    frame = cue("intents.frame").match(fold(words))
    matter = words[frame.end() if frame else 0 :] or words
    return cue("intents.third_person").sub(lambda e: table("intents.first_person")[e[0]], matter)


def is_connected(message: str) -> bool:
    """Whether it is joined to the last one, as "and for children?" is and "late fees?" is not."""
    return bool(cue("intents.connective").search(fold(message)))
