from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reportlab.pdfgen.canvas import Canvas

from rag_dialog.knowledge.readers import read_sections


def saved(document):
    stream = BytesIO()
    document.save(stream)
    return stream.getvalue()


@pytest.fixture(scope="session")
def outline():
    def outline(content, name):
        content = content.encode() if isinstance(content, str) else content
        return [(section.path, section.text) for section in read_sections(content, name)]

    return outline


@pytest.fixture(scope="session")
def zipped():
    def zipped(members, method=ZIP_DEFLATED):
        stream = BytesIO()
        with ZipFile(stream, "w", method) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return stream.getvalue()

    return zipped


@pytest.fixture(scope="session")
def xlsx():
    def xlsx(rows, edit=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        edit(book.active)
        return saved(book)

    return xlsx


@pytest.fixture(scope="session")
def word():
    def word(body, styles=""):
        document = docx.Document()
        for parent, xml in ((document.element.body, body), (document.styles.element, styles)):
            parent.extend(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))
        return saved(document)

    return word


@pytest.fixture(scope="session")
def pdf():
    def pdf(*pages, bookmarks=(), footer="", **options):
        """A line is its text, or that and its size. A page that is None is a drawing."""
        canvas = Canvas(BytesIO(), invariant=True, **options)
        for number, lines in enumerate(pages, start=1):
            if lines is None:
                canvas.rect(50, 50, 400, 700, fill=True)
            for row, line in enumerate(lines or ()):
                text, size = (line, 11) if isinstance(line, str) else line
                canvas.setFont("Helvetica", size)
                canvas.drawString(72, 730 - 14 * row, text)
                if text in bookmarks:
                    canvas.bookmarkPage(text)
                    canvas.addOutlineEntry(text, text)
            if footer:
                canvas.setFont("Helvetica", 9)
                canvas.drawString(72, 805, "Router manual")
                canvas.drawString(280, 40, footer.format(number))
            canvas.showPage()
        return canvas.getpdfdata()

    return pdf
