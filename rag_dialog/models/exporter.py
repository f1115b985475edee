"""Runs `export` as a child process, and shows its progress."""

import json
import subprocess
import sys
from collections import deque
from pathlib import Path

from rag_dialog.errors import RagDialogError
from rag_dialog.models.names import Kind

FALLBACK_FILE = "not-exported.txt"
REPORT_PREFIX = "report: "


def run_exporter(name: str, kind: Kind, folder: Path) -> str | None:
    """Why it failed, if another attempt might not."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(f"Preparing the {kind} {name}. This happens once and can take a few minutes.")
    # -P: a file in the user's working folder must not shadow a library.
    command = [sys.executable, "-P", "-m", "rag_dialog.models.export", kind, name, str(folder)]
    last_lines: deque[str] = deque(maxlen=1)
    reports: dict[str, str] = {}
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as child,
    ):
        task = bar.add_task("starting")
        for line in child.stdout or ():
            if line.startswith(REPORT_PREFIX):
                what, text = json.loads(line.removeprefix(REPORT_PREFIX))
                reports[what] = text
                if what == "step":
                    bar.update(task, description=text)
                    console.print(f"  {text}")
            elif line.strip():
                last_lines.append(line.strip())
    if "error" in reports:
        raise RagDialogError(reports["error"])
    if child.returncode:
        raise RagDialogError(
            f"Preparing {name} stopped with exit code {child.returncode}. It needs about 4 GB of "
            f"memory and 2 GB of disk. Its last output: {''.join(last_lines)}"
        )
    return reports.get("failed")
