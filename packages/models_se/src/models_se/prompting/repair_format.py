"""The tagged repair format, turned back into source that a chat model can read and copy."""

import re

START_BUG = "<S2SV_StartBug>"
START_EDIT = "<S2SV_ModStart>"

_CWE = re.compile(r"\s*CWE-(\d+)\s+")
_ESCAPES = {"\\": "\\", "'": "'", "t": "\t", "n": "\n", "r": "\r"}


def is_tagged(source: str) -> bool:
    return bool(_CWE.match(source)) or "<S2SV_" in source


def read(source: str) -> tuple[str | None, str]:
    """The CWE, if it is known, and the function with its location tags."""
    if not is_tagged(source):
        return None, source
    found = _CWE.match(source)
    function = source[found.end() :] if found else source
    # The format writes an unknown weakness as CWE-000.
    cwe = f"CWE-{found[1]}" if found and found[1].strip("0") else None
    return cwe, unescape(function).strip()


def unescape(tokens: str) -> str:
    """Restore literals. A model would copy the escapes, and lexing its reply would double them."""
    plain = re.sub(r"\\([\\'tnr])", lambda escape: _ESCAPES[escape[1]], tokens)
    return plain.replace("<S2SV_blank>", " ")


def without_tags(code: str) -> str:
    return re.sub(r"</?S2SV_(?:Start|End)Bug> ?", "", code).strip()


def flawed_lines(code: str) -> list[str]:
    return [line.strip() for line in re.findall(rf"(?s){START_BUG}(.*?)<S2SV_EndBug>", code)]
