"""The error model, which stands in for misrecognition."""

from random import Random

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.frames import Frame
from rag_dialog.plugins.simulator.acts.settings import Settings

_WRONG_VALUE, _MIXED, _WRONG_SLOT, _DELETED = range(4)


def corrupt(frame: Frame, domain: Domain, settings: Settings, random: Random) -> Frame:
    if not (settings.slot_error or settings.intent_error):
        return frame
    informs = dict(frame.informs)
    for slot in frame.informs:
        if random.random() >= settings.slot_error:
            continue
        mode: int = settings.slot_error_mode
        if mode == _MIXED:
            [mode] = random.choices([_WRONG_VALUE, _WRONG_SLOT, _DELETED], [33, 33, 34])
        if mode != _WRONG_VALUE:
            del informs[slot]
        if mode == _WRONG_SLOT and "lost-slot" not in settings.defects and domain.values:
            slot = random.choice(list(domain.values))
        elif mode != _WRONG_VALUE:
            continue
        if slot in domain.values:
            informs[slot] = random.choice(domain.values[slot])
    act = random.choice(domain.acts) if random.random() < settings.intent_error else frame.act
    return Frame(act, informs, frame.requests)
