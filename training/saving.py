"""Writes what was fitted, with one term or cue a line."""

import re
from pathlib import Path

from pydantic import BaseModel


def save(fitted: BaseModel, file: Path) -> None:
    text = fitted.model_dump_json(indent=1)
    text = re.sub(r"\[([-\d.,\s]+)\]", lambda found: f"[{' '.join(found[1].split())}]", text)
    file.write_text(text + "\n", encoding="utf-8")
    print(f"Wrote {file}")
