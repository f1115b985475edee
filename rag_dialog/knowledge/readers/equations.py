"""Puts an equation of Word or PowerPoint on one line. Run together, a half would read as 12."""

from collections.abc import Callable

from rag_dialog.knowledge.readers.office import Element

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_FORMS = {
    "f": " {text}",
    "num": "{operand}/",
    "den": "{operand}",
    "sup": "^{operand}",
    "sub": "_{operand}",
    "deg": "[{text}]",
    "rad": "√{operand}",
    "d": "({text})",
}


def equation(element: Element, shows: Callable[[Element], bool]) -> str:
    if element.tag == MATH + "t":
        return element.text or ""
    if element.tag == MATH + "naryPr":
        sign = element.find(MATH + "chr")
        return "∫" if sign is None else str(sign.get(MATH + "val", ""))
    text = "".join(equation(child, shows) for child in element if shows(child))
    operand = text if text.isalnum() or not text else f"({text})"
    form = _FORMS.get(str(element.tag).removeprefix(MATH))
    return form.format(text=text, operand=operand) if form and text else text
