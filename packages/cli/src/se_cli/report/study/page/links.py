"""Where the page points: to a score's examples, and to the bundle that it describes."""

import os
from pathlib import Path
from urllib.parse import urlencode

from se_cli.report.table import Source


def examples_link(source: Source) -> str:
    """The fragment that web/scripts/place.js reads."""
    values = {
        "row": source.row,
        "metric": source.metric,
        "against": source.against,
        "slice": source.group and slice_key(*source.group),
        "overlap": "clean" if source.clean else None,
    }
    return "#" + urlencode({name: value for name, value in values.items() if value is not None})


def slice_key(by: str, name: str) -> str:
    return f"{by}:{name}".encode(errors="backslashreplace").decode()  # for lone surrogates


def way_to_bundle(folder: Path | None, bundle: Path) -> dict[str, str] | None:
    """From the page's folder, whose name shows a script that the page has not been taken out.

    None where the two share no folder, since the way would then spell out the author's own path.
    """
    if folder is None:
        return None
    folder, bundle = folder.resolve(), bundle.resolve()
    if not any(bundle.is_relative_to(above) for above in (folder, *folder.parents[:-1])):
        return None
    return {"from": folder.name, "way": Path(os.path.relpath(bundle, folder)).as_posix()}
