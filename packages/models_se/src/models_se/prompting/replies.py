"""Finding the answer in a reply. No rule here sees the reference."""

import re
from collections import Counter

from models_se.prompting.repair_format import without_tags

_TOKEN = re.compile(r"\w+|\S")
# A block starts a line or follows a sentence. It ends at a fence as long as its own, which may end
# the last line of code, or where the reply was cut off.
_BLOCK = re.compile(
    r"(?:^|[:.!])[ \t]*+(?P<fence>`{3,}+|~{3,}+)(?:[\w+#. -]*+\n)?"
    r"(?P<code>.*?)(?:(?<![`~])(?P=fence)[`~]*+[ \t]*+$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_UNOPENED = re.compile(r"[^`]*(?:[;}]|Bug>) *\n```(?:\n\n|\n?\Z)")
_COMMENT_MARKS = re.compile(r'^[ \t]*(?:/\*+|\*(?=\s|$)|//+|#(?=\s)|""")|\*/|"""', re.MULTILINE)
_LABEL = r"\W*(?:(?:the )?(?:final |short )?(?:answer|verdict)(?: is)?\W+)"
# "No" is a verdict when it stands alone, and not in "No check guards the index".
_VERDICT = re.compile(rf"(?:{_LABEL}|\W*)(yes|no)\b[ *_`\"']*(?:$|[.,:;!(—–]|- )", re.IGNORECASE)


def answer_in(reply: str, kind: str, source: str) -> str | int | None:
    """The summary, code or verdict that a reply gives about `source`; None if it gives none."""
    text = _after_reasoning(reply.replace("\r\n", "\n"))
    if kind == "verdict":
        return _verdict(text)
    return (_summary(text, source) if kind == "summary" else _code(text, source)) or None


def _after_reasoning(text: str) -> str:
    # Some chat templates open the tag in the prompt, so that only its end is in the reply.
    text = re.split(r"(?:^|\A\s*<think>.*?)</think>", text, maxsplit=1, flags=re.M | re.S)[-1]
    return "" if text.lstrip().startswith("<think>") else text


def _code(text: str, source: str) -> str:
    """Replies also quote the flawed code, single lines and usage, so take the nearest change."""
    # Small models go on from the prompt's block, and close a fence that they never opened.
    if _UNOPENED.match(text):
        text = f"```\n{text}"
    blocks = [without_tags(block["code"]) for block in _BLOCK.finditer(text)]
    if not blocks:
        bare = text.strip()
        return without_tags(bare[1:-1] if re.fullmatch("`[^`]+`", bare) else bare)
    original = _TOKEN.findall(source)
    changed = [block for block in blocks if block and _TOKEN.findall(block) != original]
    return max(reversed(changed or blocks), key=lambda block: _overlap(block, source))


def _overlap(one: str, other: str) -> float:
    a, b = Counter(_TOKEN.findall(one)), Counter(_TOKEN.findall(other))
    return (a & b).total() / max(1, (a | b).total())


def _summary(text: str, source: str) -> str:
    """The first paragraph that is neither a lead-in nor the code repeated."""
    own_lines = {line.strip() for line in source.splitlines()}
    paragraph: list[str] = []
    for raw_line in _COMMENT_MARKS.sub("", text).splitlines():
        line = raw_line.strip()
        if line and line not in own_lines and not line.startswith(("```", "~~~", "@")):
            if paragraph or not line.rstrip("*").endswith(":"):
                paragraph.append(line)
        elif paragraph:
            break
    summary = re.sub(r"(?i)^\**summary\**:\**\s*", "", " ".join(" ".join(paragraph).split()))
    return summary[1:-1] if re.fullmatch(r'"[^"]*"|`[^`]*`|“[^”]*”', summary) else summary


def _verdict(text: str) -> int | None:
    """A yes or no that opens the reply's first line, or else its last."""
    lines = text.strip().splitlines()
    for line in lines[:1] + lines[-1:]:
        if found := _VERDICT.match(line):
            return int(found[1].lower() == "yes")
    return None
