"""A report as one HTML file, with its plots inside it."""

import base64
import io
import warnings
from html import escape
from pathlib import Path

from rag_dialog.errors import RagDialogError
from rag_dialog.evaluation import plots
from rag_dialog.evaluation.results import Results
from rag_dialog.evaluation.tables import Rows, conditions, failure_rows, metric_rows

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Evaluation</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid #ddd; padding: .4rem .6rem; text-align: left;
         vertical-align: top; white-space: pre-line }
img { max-width: 100%; height: 22rem; object-fit: contain }
</style>
<h1>Evaluation</h1>
"""


def write_html(report: Results, path: Path) -> None:
    parts = [
        f"<p>{escape(conditions(report))}</p>",
        _table(metric_rows({"all": report.overall, **report.by_kind})),
        *_images(report),
        f"<h2>Failed turns ({len(report.failures)})</h2>",
        _table(failure_rows(report.failures)),
    ]
    try:
        path.write_text(_HEAD + "\n".join(parts) + "\n</html>\n", encoding="utf-8")
    except OSError as error:
        raise RagDialogError(f"Cannot write {path}: {error.strerror}.") from error


def _table(rows: Rows) -> str:
    lines = [
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th", *["td"] * len(rows[1:])], rows, strict=True)
    ]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _images(report: Results) -> list[str]:
    """SVG with its text left as text, so that the browser's fonts draw Chinese labels."""
    from matplotlib import rc_context

    images = []
    for figure in (
        plots.accuracy_by_kind({"": report}),
        plots.thresholds(report),
        plots.risk_and_coverage(report),
        plots.reliability(report),
    ):
        drawing = io.BytesIO()
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure.savefig(drawing, format="svg")
        data = base64.b64encode(drawing.getvalue()).decode()
        title = escape(figure.axes[0].get_title())
        images.append(f'<img alt="{title}" src="data:image/svg+xml;base64,{data}">')
    return images
