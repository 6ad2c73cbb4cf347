"""A process that turns PDFs into text: a path in and a reply out, one JSON value a line.

It runs as a script and imports nothing of the package, so that it starts quickly. Being a process
of its own, it can be killed when a file takes too long, and a crash in PDFium costs one file.
"""

import faulthandler
import json
import sys
from typing import Any

import pypdfium2 as pdfium

MAX_PAGES = 2000
MAX_CHARACTERS = 10_000_000
MAX_MEMORY_BYTES = 4 * 2**30
_TITLE_LINES = 25


def _read(path: str) -> dict[str, Any]:
    with pdfium.PdfDocument(path) as document:
        if len(document) > MAX_PAGES:
            return {"error": f"too long: over {MAX_PAGES} pages"}
        pages: list[str] = []
        heights: list[float] = []
        characters = 0
        for page in document:
            layer = page.get_textpage()
            pages.append(layer.get_text_range())
            if len(pages) == 1:
                heights = _line_heights(layer, pages[0])
            page.close()
            characters += len(pages[-1])
            if characters > MAX_CHARACTERS:
                return {"error": f"too long: over {MAX_CHARACTERS:,} characters"}
        return {"pages": pages, "heights": heights, "title": document.get_metadata_value("Title")}


def _line_heights(layer: Any, text: str) -> list[float]:
    """The type size of the first lines, by which the title is told from what surrounds it."""
    heights, offset = [], 0
    for line in text.split("\r\n")[:_TITLE_LINES]:
        letter = next((i for i, character in enumerate(line) if character.isalpha()), None)
        height = 0.0
        if letter is not None:
            index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer, offset + letter)
            matrix = pdfium.raw.FS_MATRIX()
            if pdfium.raw.FPDFText_GetMatrix(layer, index, matrix):
                height = abs(pdfium.raw.FPDFText_GetFontSize(layer, index) * matrix.d)
        heights.append(round(height, 1))
        offset += len(line) + 2
    return heights


def _serve(time_limit: float) -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, hard))
    sys.stdout.write("ready\n")
    sys.stdout.flush()
    for line in sys.stdin:
        # The parent kills this process at the limit, unless it has been killed itself.
        faulthandler.dump_traceback_later(time_limit + 1, exit=True)
        try:
            reply = _read(json.loads(line))
        except pdfium.PdfiumError as error:
            locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
            reply = {"error": "encrypted: it needs a password" if locked else "damaged or cut off"}
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
