"""Chooses which of a document's provisions a reference such as "article 4(b)" stands for."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from rag_dialog.text.provision_tree import Provision
from rag_dialog.text.provisions import ATTACHMENTS, CLAUSES, DETAILS, DIVISIONS, Label

OTHER_WORD, NO_WORD, SAME_WORD = 1, 2, 3
"""How well a provision with the right number fits."""

_LONGEST_TITLE = 40  # characters


class Closest(NamedTuple):
    provisions: list[Provision]
    fit: int
    mark: str = ""
    """Such as "(b)", which has no line of its own and must be within their text."""


def closest(provisions: Sequence[Provision], labels: Sequence[Label]) -> Closest:
    kinds = {each.label.kind for each in provisions}
    found, (*outer, last) = _fitting(provisions, labels, kinds), labels
    if found.provisions:
        return found
    if outer and last.kind == "paragraph":  # a law's paragraphs are counted, and have no numbers
        return _fitting(provisions, outer, kinds)
    if last.number[1:] and last.number[-1].isalpha():
        whole = last._replace(number=last.number[:-1])
        return _fitting(provisions, [*outer, whole], kinds)._replace(mark=f"({last.number[-1]})")
    return found


def is_weak(provision: Provision) -> bool:
    """Whether it may as well be a step: no heading, word or dotted number marks it or its list."""
    chain = [provision, *provision.ancestors]
    marked = (not e.is_listed or e.depth is not None or e.label.script == "han" for e in chain)
    return not (provision.has_clauses or any(marked))


def _fitting(provisions: Sequence[Provision], labels: Sequence[Label], kinds: Set[str]) -> Closest:
    scored = {each: fit for each in provisions if (fit := _fit_all(each, labels, kinds))}
    merits = {each: (fit, *_standing(each)) for each, fit in scored.items()}
    best = max(merits.values(), default=(0,))
    return Closest([each for each, merit in merits.items() if merit == best], best[0])


def _fit_all(provision: Provision, labels: Sequence[Label], kinds: Set[str]) -> int:
    """One label must be its own, and the others those of what it lies in."""
    for own in labels:
        others = [each for each in labels if each is not own]
        if (fit := _fit(provision, own, kinds, bool(others))) and all(
            any(_fit(above, each, kinds, len(others) > 1) for above in provision.ancestors)
            for each in others
        ):
            return fit
    return 0


def _fit(provision: Provision, label: Label, kinds: Set[str], within: bool) -> int:
    root = next(each for each in (provision, *provision.ancestors) if _is_a_root(each))
    kind = root.label.kind
    if label.number != provision.number:
        own = label.number in (provision.own_number, provision.label.number)
        heads = provision.depth is not None and not provision.label.bracketed
        listed = within if label.kind in DETAILS else heads and label.kind in CLAUSES
        return OTHER_WORD * (own and provision.is_listed and listed)
    if kind == label.kind:
        return SAME_WORD
    if not kind:
        large = provision.depth is not None or provision.divided or label.kind == "subchapter"
        divides = label.kind in DIVISIONS and (label.kind in kinds or not large)
        lettered = provision.label.bracketed and provision is root and label.kind not in DETAILS
        return 0 if divides or lettered or label.kind in ATTACHMENTS else NO_WORD
    named_otherwise = label.kind in (*CLAUSES, "paragraph", "") and label.kind not in kinds - {""}
    return OTHER_WORD * (kind in CLAUSES and (named_otherwise or len(label.number) > 1))


def _is_a_root(provision: Provision) -> bool:
    """Whether its number is whole without its parent's."""
    parent = provision.parent
    return not (provision.is_listed and parent and parent.label.kind not in DIVISIONS)


def _standing(provision: Provision) -> tuple[bool, ...]:
    """A line of a table of contents yields to the text, and a schedule to the main body."""
    size = sum(end - start for start, end in provision.spans.values())
    attached = any(each.label.kind in ATTACHMENTS for each in provision.ancestors)
    full = provision.depth is not None or size > _LONGEST_TITLE or provision.divided
    return not attached, not provision.label.runs_on, provision.depth is not None, full
