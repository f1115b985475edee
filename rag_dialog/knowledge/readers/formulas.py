"""Computes the formulas that a script saved without their values."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_SECONDS = 60

Place = tuple[str, int, int]
"""A sheet's name, a row and a column, counted from 0."""

_MOST_BYTES = 2 * 2**30
# What the engine gives for a function that it lacks, a cycle, or a cell of another file.
_FAILURES = ("#NAME?", "#ERROR!", "#N/IMPL", "#N/IMPL!", "#CIRC!")


def compute(package: bytes, places: list[Place]) -> dict[Place, str | float]:
    """The values that could be computed.

    One formula can take any time and memory, so the engine has a process of its own.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "book.xlsx")
        path.write_bytes(package)
        try:
            done = subprocess.run(
                [sys.executable, "-P", __file__, str(path)],
                input=json.dumps(places).encode(),
                capture_output=True,
                timeout=MOST_SECONDS,
                check=True,
            )
        except (subprocess.SubprocessError, OSError):
            return {}
    values = zip(places, json.loads(done.stdout.splitlines()[-1]), strict=True)
    return {place: value for place, value in values if value not in (None, *_FAILURES)}


def _main() -> None:
    import ironcalc

    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    model = ironcalc.load_from_xlsx(sys.argv[1])
    model.evaluate()
    sheets = {each["name"]: at for at, each in enumerate(model.get_worksheets_properties())}
    places = json.load(sys.stdin)
    values = [model.get_cell_value(sheets[name], row + 1, at + 1) for name, row, at in places]
    sys.stdout.write(f"\n{json.dumps(values)}")


if __name__ == "__main__":
    _main()
