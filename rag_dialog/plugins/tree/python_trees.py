"""Runs a Python tree's file, which is trusted code."""

import linecache
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from rag_dialog.flows import read_text_file
from rag_dialog.plugins.tree.dialect import ChatTree
from rag_dialog.plugins.tree.drafts import Draft
from rag_dialog.plugins.tree.faults import Faults

_QUOTE_REUSED = re.compile(r"""\b[rR]?[fF][rR]?(["'])(?:(?!\1).)*\{(?:(?!\1)[^}])*\1""")


def read_python(path: Path, faults: Faults) -> Draft | None:
    source, file = read_text_file(path), str(path.resolve())
    module = ModuleType(f"chattree:{file}")
    module.__file__ = file
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    folder = str(Path(file).parent)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    if folder not in sys.path:  # for the modules beside it; last, so that it hides none
        sys.path.append(folder)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        name = Path(error.filename or file).name
        faults.error(f"{name}:{error.lineno}" if error.lineno else name, _explain(error))
        return None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f"{path.name}:{lines[-1]}" if lines else path.name
        faults.error(place, f"loading it raised {type(error).__name__}: {error}")
        return None
    tree = vars(module).get("chattree")
    if not isinstance(tree, ChatTree):
        faults.error(path.name, "it has no `chattree = ChatTree()` at its top level")
        return None
    return Draft(path, tree._nodes, source)


def _explain(error: SyntaxError) -> str:
    line = linecache.getline(error.filename or "", error.lineno or 0)
    newer = _QUOTE_REUSED.search(line) or re.search("f-string.*(?:backslash|'#')", error.msg)
    if newer and sys.version_info < (3, 12):
        return (
            "this f-string needs Python 3.12 or later, and this is Python 3.11. Run it on a later "
            f"one, or use other quotes and no backslash inside the braces ({error.msg})"
        )
    return f"SyntaxError: {error.msg}"
