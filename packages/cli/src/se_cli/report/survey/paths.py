"""Paths for files that get published, which must not show where their author keeps things."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from survey import Survey


def with_short_paths(survey: Survey, inputs: Iterable[Path]) -> Survey:
    """Each absolute path from its input's name on."""
    absolute = [path for path in inputs if path.is_absolute()]
    if not absolute:
        return survey
    folders = {str(path.parent).rstrip(os.sep) + os.sep for path in absolute}
    start = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\s'])(?:{start})")

    def short(text: str) -> str:
        return pattern.sub("", text)

    return replace(
        survey,
        papers=tuple(replace(p, sources=tuple(map(short, p.sources))) for p in survey.papers),
        skipped=tuple(replace(entry, source=short(entry.source)) for entry in survey.skipped),
        warnings=tuple(map(short, survey.warnings)),
    )


def link(file: str, folder: Path) -> str | None:
    """A relative address of a file, unless the way from `folder` leads up past the user's own."""
    target, start = Path(file).resolve(), folder.resolve()
    common = next((above for above in (start, *start.parents) if above in target.parents), None)
    if common is None or common in Path.home().resolve().parents:
        return None
    up = "../" * len(start.relative_to(common).parts)
    return up + quote(os.fsencode(target.relative_to(common).as_posix()))
