"""Words what a sync could not read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from rag_dialog.knowledge.readers.common import some

_MOST_ALIKE = 3


def word_failures(failed: Mapping[str, str]) -> Iterator[str]:
    """Many with one cause, such as pictures without the `ocr` extra, are one message."""
    by_cause = defaultdict(list)
    for name, cause in failed.items():
        by_cause[cause].append(name)
    for cause, names in by_cause.items():
        if len(names) > _MOST_ALIKE:
            yield f"Cannot read {some(names)}. For each of these {len(names):,}: {cause}."
        else:
            yield from (f"Cannot read {name}: {cause}." for name in names)
