"""Small PDFs for the tests, sound and otherwise."""

import textwrap

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

USE = "We fine-tune CodeBERT on methods, and we evaluate CodeBERT on a second project."


def _canvas(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))  # it has the fi ligature
    return Canvas(str(path), invariant=True, **options)


def write_pdf(path, *pages, title="A Study of Something in Software", **options):
    """A page is a text, or a tuple of texts that are set as columns."""
    canvas = _canvas(path, **options)
    canvas.setFont("Vera", 14)
    canvas.drawString(40, 800, title)
    for page in pages:
        for column, content in enumerate(page if isinstance(page, tuple) else (page,)):
            text = canvas.beginText(40 + 270 * column, 770)
            text.setFont("Vera", 9)
            for line in content.split("\n"):
                text.textLines(textwrap.fill(line, 100, break_on_hyphens=False))
            canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return path


def write_paper(path, abstract=USE, *, imprint="", **options):
    text = f"Ann Lee\nAbstract\n{abstract}\n1 Introduction\nSoftware changes.\n{imprint}"
    return write_pdf(path, text, **options)


def write_scan(path, pages=1):
    canvas = _canvas(path)
    for _ in range(pages):
        canvas.rect(50, 50, 400, 600, fill=True)
        canvas.showPage()
    canvas.save()
    return path


def write_endless(path):
    """Each drawing holds the one before it ten times, so that the page has 10^12 of them."""
    canvas = _canvas(path)
    canvas.beginForm("f0")
    canvas.endForm()
    for level in range(1, 13):
        canvas.beginForm(f"f{level}")
        for _ in range(10):
            canvas.doForm(f"f{level - 1}")
        canvas.endForm()
    canvas.doForm("f12")
    canvas.save()
    return path
