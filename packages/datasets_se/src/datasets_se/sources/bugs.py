"""Collections of bug-fixing patches: Defects4J, Bears, QuixBugs, ManySStuBs4J and plain folders."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from datasets_se.code.functions import changed_functions
from datasets_se.examples import example
from datasets_se.reading import lines, plain_name, records
from datasets_se.sources.patches import Patch, pairs
from datasets_se.sources.upstream import Rows, Upstream, text_in

PATCH_FILE = r".*\.(patch|diff)"


def _text(upstream: Upstream, path: Path) -> str:
    # Old code has stray bytes in other encodings, nearly always in comments.
    return "".join(lines(upstream.use(path), errors="replace"))


def defects4j(upstream: Upstream) -> Rows:
    def found() -> Iterator[Patch]:
        commits: dict[Path, dict[str, str] | None] = {}
        paths = upstream.find(r"\d+\.src\.patch")
        for path in sorted(paths, key=lambda path: (path.parent, int(path.name.split(".")[0]))):
            folder, number = path.parent.parent, path.name.split(".")[0]
            if folder not in commits:
                commits[folder] = _active_bugs(upstream, folder)
            bug, active = f"{folder.name}-{number}", commits[folder]
            if active is not None and number not in active:
                upstream.writer.drop(bug, "not an active bug")
                continue
            meta = {"project": folder.name, "commit": active[number] if active else None}
            yield Patch(bug, _text(upstream, path), meta, is_reversed=True)

    return pairs(upstream, found())


def _active_bugs(upstream: Upstream, folder: Path) -> dict[str, str] | None:
    for path in upstream.find(r"active-bugs\.csv"):
        if path.parent == folder:
            rows = records(upstream.use(path), ["bug.id", "revision.id.fixed"])
            return {row["bug.id"].strip(): row["revision.id.fixed"].strip() for _, row in rows}
    return None


def _inner(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def bears(upstream: Upstream) -> Rows:
    def found() -> Iterator[Patch]:
        paths = upstream.find(r"bears-bugs\.json") or upstream.find(r".*\.json")
        for _, id, place, record in upstream.tables(paths, ["diff"]):
            meta = {
                "project": _inner(record, "repository", "name"),
                "commit": _inner(record, "commits", "fixerBuild", "sha"),
            }
            yield Patch(text_in(record, "bugid", place) or id, text_in(record, "diff", place), meta)

    return pairs(upstream, found())


def manysstubs4j(upstream: Upstream) -> Rows:
    def found() -> Iterator[Patch]:
        paths = upstream.find(r"(sstubs|bugs)(Large)?(\.json)?") or upstream.find(r".*\.json")
        for path in upstream.nearest(paths):
            rows = records(upstream.use(path), ["fixpatch"], suffix=".json")
            for position, (place, record) in enumerate(rows):
                meta = {
                    "project": record.get("projectname"),
                    "commit": record.get("fixcommitsha1"),
                    "kind": record.get("bugtype"),
                }
                bug = f"{path.name.split('.')[0]}-{position}"
                yield Patch(bug, text_in(record, "fixpatch", place), meta)

    return pairs(upstream, found())


def patches(upstream: Upstream) -> Rows:
    """Any tree of patch files. Those under a folder named for Defects4J run backwards."""

    def found() -> Iterator[Patch]:
        if branches := upstream.find(r"developer-patch\.diff", folder=r"/\.bugs-dot-jar$"):
            for path in branches:
                checkout = path.parent.parent
                yield Patch(checkout.name, _text(upstream, path), checkout=checkout)
            return
        for path in upstream.find(rf"{PATCH_FILE}|.*\.txt"):
            name = PurePosixPath(upstream.files[path]).with_name(plain_name(path))
            folders = [path.parent.name, *name.parts[:-1]]
            is_reversed = any(re.match("d4j|defects4j", f, re.IGNORECASE) for f in folders)
            yield Patch(str(name.with_suffix("")), _text(upstream, path), is_reversed=is_reversed)

    return pairs(upstream, found())


def quixbugs(upstream: Upstream) -> Rows:
    correct = {p.name: p for p in upstream.find(r".*\.java", folder="/correct_java_programs$")}
    programs = []
    for path in upstream.find(r".*\.java", folder="/java_programs$"):
        if path.name not in correct:
            upstream.writer.drop(path.stem, "no fixed version")
            continue
        # The two versions lie in different packages, which is no part of the bug.
        texts = (_text(upstream, version) for version in (path, correct[path.name]))
        buggy, fixed = (
            re.sub(r"(?m)^\s*(package |import java_programs\.).*\n", "", t) for t in texts
        )
        programs.append((path, buggy, fixed))
    if upstream.unit == "hunk" or not programs:
        yield from pairs(upstream, (Patch(p.stem, _diff(p.name, a, b)) for p, a, b in programs))
        return
    for path, buggy, fixed in programs:
        changed = list(changed_functions(buggy.encode(), fixed.encode(), "java"))
        if not changed:
            upstream.writer.drop(path.stem, "patch changes no method")
        for number, (before, after) in enumerate(changed, 1):
            meta = {"commit": path.stem, "bug": path.stem, "file": path.name}
            yield None, example(f"{path.stem}:{number}", before.code(), after.code(), **meta)


def _diff(name: str, old: str, new: str) -> str:
    diff = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, lineterm="")
    return "".join(f"{line}\n" for line in diff)
