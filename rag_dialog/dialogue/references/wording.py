"""What the wording of an intent or a message says, apart from its subject."""

import re
from collections.abc import Mapping, Sequence

from rag_dialog.dialogue.items.declarations import InfoItem
from rag_dialog.dialogue.texts import saying
from rag_dialog.text.language import Language, detect_language, fold
from rag_dialog.text.lexicon import cue, table


def as_said(intent: str) -> str:
    """`check_leave_balance` is "leave balance", and "asks about their room" is "my room"."""
    words = " ".join(intent.replace("_", " ").split()) or intent
    # "The user asks about" says nothing of the subject, and makes all intents look alike.
    frame = cue("intents.frame").match(fold(words))
    matter = words[frame.end() if frame else 0 :] or words
    return cue("intents.third_person").sub(lambda e: table("intents.first_person")[e[0]], matter)


def in_words(name: str) -> str:
    """`book_flight` and `bookFlight` are "book flight". Prose and "iPhone" stay as they are."""
    name = name.strip("{} ")
    if re.fullmatch(r"[A-Z]{2,}(?:_[A-Z\d]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+", name):
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return " ".join(name.replace("_", " ").split()) or name


def is_opaque(name: str) -> bool:
    """Whether it is only numbered, as `intent_3` is."""
    return bool(cue("intents.numbered").fullmatch(fold(in_words(name))))


def as_offered(intent: str) -> str:
    """ "The user wants to cancel their order" is "cancel your order"."""
    words = in_words(intent)
    frame = cue("intents.wishing", detect_language(words, "en")).match(fold(words))
    matter = words[frame.end() if frame else 0 :] or words
    return re.sub(r"[a-z]+", lambda e: table("intents.second_person").get(e[0], e[0]), matter)


def spoken_options(item: InfoItem) -> dict[str, str]:
    """Each option as the user may be shown it. A numbered one gives way to its description."""
    notes = item.options if isinstance(item.options, Mapping) else {}
    spoken = {}
    for number, option in enumerate(item.options, start=1):
        unnamed = saying("say.option")[detect_language(option, "en")].format(number=number)
        wording = (notes.get(option) or unnamed) if is_opaque(option) else option
        spoken[option] = as_offered(wording) if notes else in_words(wording)
    return spoken


def which_of(wordings: Sequence[str], language: Language) -> str:
    options = saying("say.or")[language].join(f"“{each}”" for each in wordings)
    return saying("say.do_you_mean")[language].format(options=options)


def is_connected(message: str) -> bool:
    """Whether it is joined to the last one, as "and for children?" is and "late fees?" is not."""
    return bool(cue("intents.connective").search(fold(message)))
