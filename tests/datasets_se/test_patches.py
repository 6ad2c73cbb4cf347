"""Collections of patches, cut by hunk and by method."""

import difflib
import json

import pytest

from datasets_se import DataError
from tests.datasets_se.samples import pack, pairs, rows, write, write_csv

BUGGY = """class A {
    int f(int n) {
        // counts down
        n--;
        index++;
        return n;
    }
}
"""
FIXED = BUGGY.replace("n--", "n -= 2")
HUNK = (
    "class A { int f(int n) { n--; index++; return n; }",
    "class A { int f(int n) { n -= 2; index++; return n; }",
)
METHOD = "int f(int n) {\n    // counts down\n    n--;\n    index++;\n    return n;\n}"
METHODS = (METHOD, METHOD.replace("n--", "n -= 2"))


def diff(old=BUGGY, new=FIXED, name="src/A.java"):
    lines = difflib.unified_diff(
        old.splitlines(True), new.splitlines(True), f"a/{name}", f"b/{name}"
    )
    return "".join(lines)


def test_defects4j_is_turned_round_and_skips_deprecated_bugs(build, up):
    project = up / "framework/projects/Lang"
    write(project / "patches/1.src.patch", diff(FIXED, BUGGY).replace("\n", "\r\n"))
    write(project / "patches/1.test.patch", diff())
    write(project / "patches/2.src.patch", diff())
    write_csv(project / "active-bugs.csv", [["bug.id", "revision.id.fixed"], [1, "abc"]])
    data = build("defects4j", up)
    assert pairs(data) == [HUNK]
    assert rows(data)[0]["meta"] == {
        "project": "Lang",
        "commit": "abc",
        "bug": "Lang-1",
        "file": "src/A.java",
    }
    assert data.dropped == {"not an active bug": 1}


@pytest.mark.parametrize("name", ["defects4j", "patch-hunks"])
@pytest.mark.parametrize("inner", ["", "clone", "clone/framework"])
def test_a_defects4j_clones_fixtures_and_tooling_are_no_bugs(name, inner, build, up):
    framework = up / "clone/framework"
    write(framework / "projects/Lang/patches/1.src.patch", diff(FIXED, BUGGY))
    for stray in (
        "test/resources/output/framework/projects/TestCodec/patches/132.src.patch",
        "projects/Lang/compile-errors/test-1-2.diff",
        "projects/Lang/build.xml.patch",
    ):
        write(framework / stray, diff())
    assert pairs(build(name, up / inner)) == [HUNK]


@pytest.mark.parametrize("version", [BUGGY, FIXED])
def test_methods_come_from_a_checkout_of_either_version(version, build, up, tmp_path):
    write(up / "Lang/patches/1.src.patch", diff(FIXED, BUGGY))
    write(up / "Lang/patches/2.src.patch", diff(FIXED, BUGGY))
    write(up / "Lang/patches/3.src.patch", diff(FIXED, BUGGY))
    write(tmp_path / "checkouts/Lang-1/src/A.java", version)
    write(tmp_path / "checkouts/Lang-2/src/A.java", "class Other {}")
    data = build("defects4j", up, checkouts=tmp_path / "checkouts")
    assert pairs(data) == [METHODS]
    assert data.dropped == {"patch does not fit the checkout": 1, "no checkout": 1}
    with pytest.raises(DataError, match="--checkouts"):
        build("defects4j", up, unit="method")


def test_neither_an_id_nor_a_patch_leads_out_of_the_checkouts(build, up, tmp_path):
    for folder in ("checkouts/good", "private"):
        write(tmp_path / folder / "src/A.java", BUGGY)
    records = [
        {"bugId": "good", "diff": diff()},
        {"bugId": "../private", "diff": diff()},
        {"bugId": str(tmp_path / "private"), "diff": diff()},
        {"bugId": "good/src", "diff": diff(name="../../../private/src/A.java")},
    ]
    source = write(up / "bears-bugs.json", json.dumps(records))
    data = build("bears", source, checkouts=tmp_path / "checkouts")
    assert [row["id"] for row in rows(data)] == ["good:1"]
    assert data.dropped == {"no checkout": 2, "file not in the checkout": 1}


def test_each_patch_that_gives_nothing_has_its_reason(build, up):
    patches = [diff(), diff(new=BUGGY.replace("down", "up")), "@@ -1 +1 @@\n-a\n+b\n", ""]
    records = [{"fixPatch": patch, "fixCommitSHA1": "c"} for patch in patches]
    data = build("manysstubs4j", write(up / "sstubs", json.dumps(records)))
    assert pairs(data) == [HUNK]
    assert set(data.dropped) == {
        "fix equals input",
        "patch does not parse",
        "patch changes no hunk",
    }


def test_bugs_jar_has_its_patch_inside_each_checkout(build, up):
    write(up / "MATH-1/.bugs-dot-jar/developer-patch.diff", diff())
    write(up / "MATH-1/src/A.java", BUGGY)
    write(up / "MATH-1/LICENSE.txt", "words")
    assert (pairs(data := build("bugs-jar", up)), data.dropped) == ([HUNK], {})
    assert pairs(build("bugs-jar", up, unit="method")) == [METHODS]


def test_quixbugs_ignores_the_package_line(build, up):
    write(up / "java_programs/A.java", "package java_programs;\n" + BUGGY)
    write(up / "java_programs/Node.java", "class Node {}")
    write(up / "correct_java_programs/A.java", "package correct_java_programs;\n" + FIXED)
    assert (pairs(data := build("quixbugs", up)), data.dropped) == ([HUNK], {"no fixed version": 1})
    assert pairs(build("quixbugs", up, unit="method")) == [METHODS]
    assert pairs(build("patch-hunks", up)) == [HUNK]


def test_the_first_studys_archive(build, up, tmp_path):
    folder = up / "Patches_train"
    write(folder / "D4J-Patches/Lang-1.patch", diff(FIXED, BUGGY))
    write(folder / "Bears-Patches/Bears-1.txt", "PATCH_DIFF_ORIG=" + diff())
    write(folder / "Bugs.jar-Patches/1.patch", diff().replace("---", "--").replace("+++", "++"))
    archive = pack(tmp_path / "Patches_train.zip", up)
    data = build("patch-hunks", archive)
    assert (pairs(data), data.split_by) == ([HUNK] * 3, "row")
    assert any("Split by row" in note for note in data.notes)
    assert build("patch-hunks", archive, by="commit").split_by == "commit"
    assert pairs(build("bugs-jar", archive)) == [HUNK]


def test_your_own_patches_may_have_stray_bytes(build, up):
    write(up / "fix.diff", diff().encode().replace(b"counts", b"z\xe4hlt"))
    assert pairs(build("ours", up, task="bug-fixing", language="java")) == [HUNK]
