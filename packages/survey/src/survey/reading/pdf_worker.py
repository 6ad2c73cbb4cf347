"""A process that turns PDFs into text: a path in and a reply out, one JSON value a line.

It runs as a script and imports nothing of the package, so that it starts quickly. Being a process
of its own, it can be killed when a file takes too long, and a crash in PDFium costs one file.
"""

import faulthandler
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import pypdf
import pypdfium2 as pdfium

MAX_PAGES = 2000
MAX_CHARACTERS = 10_000_000
MAX_MEMORY_BYTES = 4 * 2**30
_TOP_LINES = 80  # with letters: enough for a title, and for many authors with their affiliations
_PRISM = {
    "doi": "doi",
    "publicationName": "container",
    "number": "issue",
    "coverDisplayDate": "published",
}


def _read(path: str) -> dict[str, Any]:
    with pdfium.PdfDocument(path) as document:
        if len(document) > MAX_PAGES:
            return {"error": f"too long: over {MAX_PAGES} pages"}
        pages: list[str] = []
        sizes: list[float] = []
        characters = 0
        for page in document:
            layer = page.get_textpage()
            pages.append(layer.get_text_range())
            if len(pages) == 1:
                sizes = _line_sizes(layer, pages[0])
            page.close()
            characters += len(pages[-1])
            if characters > MAX_CHARACTERS:
                return {"error": f"too long: over {MAX_CHARACTERS:,} characters"}
        return {"pages": pages, "sizes": sizes, "metadata": _metadata(path)}


def _metadata(path: str) -> dict[str, str]:
    """The file's information dictionary, and the XMP record in which publishers say more."""
    found = {}
    # Faulty metadata fails in many ways, and none of them may cost the paper its text.
    with suppress(Exception), Path(path).open("rb") as file:
        reader = pypdf.PdfReader(file)
        if info := reader.metadata:
            created = str(info.creation_date_raw or "").removeprefix("D:")
            found = {"title": info.title, "authors": info.author, "created": created}
        if xmp := reader.xmp_metadata:
            found["authors"] = "\n".join(xmp.dc_creator or ()) or found.get("authors")
            for node in xmp.rdf_root.getElementsByTagName("*"):
                if node.prefix == "prism" and node.localName in _PRISM and node.firstChild:
                    found[_PRISM[node.localName]] = node.firstChild.nodeValue
    return {key: value.strip()[:5000] for key, value in found.items() if isinstance(value, str)}


def _line_sizes(layer: Any, text: str) -> list[float]:
    """The type size of the first lines, by which title and authors are told from the rest."""
    sizes, offset, left = [], 0, _TOP_LINES
    for line in text.split("\r\n"):
        letter = next((i for i, character in enumerate(line) if character.isalpha()), None)
        if line.startswith(("st ", "nd ", "rd ", "th ")) and line[3:]:  # raised, in "1st Ann Lee"
            letter = 3
        size = 0.0
        if letter is not None:
            if (left := left - 1) < 0:
                break
            index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer, offset + letter)
            matrix = pdfium.raw.FS_MATRIX()
            if pdfium.raw.FPDFText_GetMatrix(layer, index, matrix):
                size = abs(pdfium.raw.FPDFText_GetFontSize(layer, index) * matrix.d)
        sizes.append(round(size, 1))
        offset += len(line) + 2
    return sizes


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
