"""Cuts a pasted traceback or log down to the lines that tell what went wrong."""

from rag_dialog.text.language import fold
from rag_dialog.text.lexicon import cue

_LONGEST = 200_000  # characters
_LEAST_TRACED = 2  # lines
_LONGEST_LINE = 400
_OWN_LINES = 3  # on each side of what was pasted


def telling_lines(text: str) -> str:
    """The first and last error, with the writer's own words. Any other text stays as it is."""
    if "\n" not in text or len(text) > _LONGEST:
        return text
    lines = [line[:_LONGEST_LINE] for line in text.splitlines() if any(map(str.isalnum, line))]
    traced = [i for i, line in enumerate(lines) if cue("pasted.traced").search(line.lower())]
    if len(traced) < _LEAST_TRACED:
        return text
    said = [_without_stamp(line) for line in lines]
    errors = [
        i
        for i, line in enumerate(map(str.lower, lines))
        if cue("pasted.error").search(line) and not cue("pasted.frame").search(line)
    ]
    errors = [i for i in errors if not lines[i][0].isspace()] or errors or traced[-1:]
    around = [*range(traced[0])[:_OWN_LINES], *range(traced[-1] + 1, len(lines))[-_OWN_LINES:]]
    asking = [i for i in sorted({*range(len(lines))} - {*traced}) if "?" in fold(lines[i][-3:])]
    own = [i for i in (*around, *asking[:_OWN_LINES]) if not lines[i][0].isspace()]
    inner = [i for i in errors if i not in own]
    kept = sorted({*own, *inner[:1], *inner[-1:]})
    return " ".join(dict.fromkeys(said[i] for i in kept))[-4 * _LONGEST_LINE :] or text


def _without_stamp(line: str) -> str:
    stamp = cue("pasted.stamp").match(line.lower())
    return line[stamp.end() if stamp else 0 :].strip()
