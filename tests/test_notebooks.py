import json

import nbformat
import pytest
from nbclient import NotebookClient

_EVERY = 20  # conversations: the cells are the subject, and the figures are the benchmarks'


@pytest.fixture
def execute(root, write):
    """Runs a notebook in a copy of the checkout, and gives the Markdown that its cells showed."""

    def execute(name):
        for file in root.glob("knowledge/evaluation/first-aid.*.jsonl"):
            write(file.relative_to(root), b"\n".join(file.read_bytes().splitlines()[::_EVERY]))
        for file in ("docs/benchmarks.md", "notebooks/labelled_sets.py", f"notebooks/{name}.ipynb"):
            path = write(file, (root / file).read_bytes())
        notebook = nbformat.read(path, as_version=4)
        resources = {"metadata": {"path": path.parent}}
        NotebookClient(notebook, timeout=600, resources=resources).execute()
        shown = [
            each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])
        ]
        assert any("image/png" in each for each in shown)
        return shown[0]["text/markdown"]

    return execute


@pytest.mark.xdist_group("quick-start")
def test_with_no_data_a_notebook_leads_with_the_recorded_figures(execute, first_aid, monkeypatch):
    monkeypatch.delenv("DATA", raising=False)
    shown = execute("quick-start")
    assert "`DATA` is not set" in shown and "**recorded**" in shown and "| Banking77 |" in shown


@pytest.mark.xdist_group("history-strategies")
def test_a_notebook_names_the_set_that_the_data_lacks(execute, first_aid, monkeypatch, tmp_path):
    monkeypatch.setenv("DATA", str(tmp_path))
    shown = execute("history-strategies")
    assert "doqa` lacks" in shown and "| DoQA |" in shown


@pytest.mark.xdist_group("choosing-a-threshold")
def test_a_notebook_measures_the_data_that_it_is_given(execute, write, monkeypatch):
    faq = "question,answer\nHow long is the warranty?,Ten years.\nDo you deliver?,On weekdays."
    turns = {"warranty length?": ["How long is the warranty?"], "Who painted the Mona Lisa?": []}
    lines = ({"id": user, "turns": [{"user": user, "gold": gold}]} for user, gold in turns.items())
    write("sets/hint3-sofmattress/dev.jsonl", "\n".join(map(json.dumps, lines)))
    monkeypatch.setenv("DATA", str(write("sets/hint3-sofmattress/faq.csv", faq).parents[1]))
    assert "Measuring people's own questions" in execute("choosing-a-threshold")


def test_no_notebook_keeps_outputs_which_could_quote_the_data(root):
    notebooks = [nbformat.read(each, as_version=4) for each in root.glob("notebooks/*.ipynb")]
    assert notebooks
    assert not any(cell.get("outputs") for each in notebooks for cell in each.cells)


def test_the_simulators_notebook_draws_a_curve_and_the_effect_of_noise(root, tmp_path):
    notebook = nbformat.read(root / "notebooks/simulated-user.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("steps=40_000", "steps=8_000")
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
