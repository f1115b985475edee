"""What the contracts in pyproject.toml cannot say about imports."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports for types and within functions count. The root's lazy re-exports do not."""
    graph = grimp.build_graph("rag_dialog", cache_dir=None)
    modules = graph.modules - {"rag_dialog"}
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    TopologicalSorter(imports).prepare()  # its CycleError names the circle


def test_what_a_plugin_is_declared_with_is_light():
    code = "import sys, rag_dialog.extensions; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"faiss", "fastapi", "langchain_core", "rag_dialog.dialogue", "torch"} & {*loaded}
