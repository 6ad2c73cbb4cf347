import json
from pathlib import Path

import pytest

from se_cli.errors import StudyError
from se_cli.outputs import RECORD, check_folder, writing_to


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/a.csv").write_text("theirs")
    return tmp_path / "elsewhere"


def write(folder, files, kind="scores", **options):
    """Returns the notes."""
    notes = []
    with writing_to(folder, kind=kind, notify=notes.append, **options) as out:
        for name, text in files.items():
            out.text(name, text)
    return "\n".join(notes)


def held(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return {p.relative_to(folder).as_posix(): p.read_text() for p in files if p.name != RECORD}


def test_our_files_are_replaced_and_those_of_the_same_kind_removed(folder):
    write(folder, {"a.csv": "1", "tables/b.csv": "1"})
    write(folder, {"papers.csv": "1"}, kind="survey")
    (folder / "tables/c.csv").write_text("mine")
    assert write(folder, {"a.csv": "2"}) == ""
    assert held(folder) == {"a.csv": "2", "papers.csv": "1", "tables/c.csv": "mine"}


def test_other_files_and_edited_outputs_are_set_aside_with_a_note(folder):
    (folder / "report.tex").write_text("my paper")
    assert "report.kept-1.tex" in write(folder, {"report.tex": "1", "old.md": "1"})
    (folder / "report.tex").write_text("edited")
    (folder / "old.md").write_text("edited too")
    assert "report.kept-2.tex" in write(folder, {"report.tex": "2"})
    assert held(folder) == {
        "report.tex": "2",
        "report.kept-1.tex": "my paper",
        "report.kept-2.tex": "edited",
        "old.md": "edited too",
    }


def test_a_file_where_a_folder_goes_and_the_reverse_are_set_aside(folder):
    (folder / "tables").write_text("mine")
    (folder / "a.csv").mkdir()
    (folder / "a.csv/part-0").write_text("mine too")
    write(folder, {"a.csv": "1", "tables/b.csv": "1"})
    assert held(folder) == {
        "a.csv": "1",
        "tables/b.csv": "1",
        "tables.kept-1": "mine",
        "a.kept-1.csv/part-0": "mine too",
    }


@pytest.mark.parametrize("given", ["out/b.csv", "out/../out/b.csv", "link", "out/tables/c.csv"])
def test_an_input_is_refused_before_any_write(folder, elsewhere, given):
    (folder / "b.csv").write_text("input")
    (folder.parent / "link").symlink_to(folder / "b.csv")
    (elsewhere / "c.csv").write_text("input")
    (folder / "tables").symlink_to(elsewhere)
    files, inputs = {"a.csv": "1", "b.csv": "1", "tables/d.csv": "1"}, [folder.parent / given]
    with pytest.raises(StudyError, match="would replace the input"):
        write(folder, files, inputs=inputs)
    with pytest.raises(StudyError, match="would replace the input"):
        check_folder(folder, files, inputs=inputs)
    assert sorted(path.name for path in folder.iterdir()) == ["b.csv", "tables"]


def test_an_earlier_output_that_is_now_an_input_stays(folder):
    write(folder, {"a.csv": "1"})
    write(folder, {"b.csv": "2"}, inputs=[folder / "a.csv"])
    assert held(folder) == {"a.csv": "1", "b.csv": "2"}


def test_a_file_is_no_folder(folder):
    (folder / "a").write_text("mine")
    with pytest.raises(StudyError, match="is a file"):
        check_folder(folder / "a" / "b")


def test_no_link_is_followed(folder, elsewhere):
    (folder / "tables").symlink_to(elsewhere)
    (folder / "a.csv").symlink_to(elsewhere / "a.csv")
    (folder / "b.csv").symlink_to(elsewhere / "missing.csv")
    (folder / RECORD).symlink_to(elsewhere / "a.csv")
    write(folder, {"a.csv": "1", "b.csv": "1", "tables/a.csv": "1"})
    assert held(elsewhere) == {"a.csv": "theirs"}
    assert (folder / "tables/a.csv").read_text() == (folder / "a.csv").read_text() == "1"


def test_a_link_is_followed_to_the_folder_unless_it_lies_in_someone_elses(folder, elsewhere):
    (folder / "report").symlink_to(elsewhere)
    write(folder / "report", {"b.csv": "1"})
    write(folder / "report", {"c.csv": "1"}, within=folder)
    assert held(elsewhere) == {"a.csv": "theirs", "b.csv": "1"}
    assert held(folder / "report") == {"c.csv": "1"}


def test_a_record_cannot_have_files_outside_the_folder_removed(folder, elsewhere):
    write(folder, {"a.csv": "theirs"})
    (folder / "link").symlink_to(elsewhere)
    entry = json.loads((folder / RECORD).read_text())["files"]["a.csv"]
    for name in ("../elsewhere/a.csv", "link/a.csv", str(elsewhere / "a.csv")):
        (folder / RECORD).write_text(json.dumps({"format": 1, "files": {name: entry}}))
        write(folder, {"b.csv": "1"})
    assert held(elsewhere) == {"a.csv": "theirs"}


@pytest.mark.parametrize("renames", range(4))
def test_a_crash_leaves_old_or_new_content_and_disowns_neither(folder, monkeypatch, renames):
    write(folder, {"a.csv": "old", "b.csv": "old"})
    allowed, replace = iter(range(renames)), Path.replace

    def crashing(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", crashing)
        write(folder, {"a.csv": "new", "b.csv": "new"})
    assert held(folder).keys() == {"a.csv", "b.csv"}
    assert set(held(folder).values()) <= {"old", "new"}
    assert write(folder, {"a.csv": "newer", "b.csv": "newer"}) == ""


def test_files_can_be_copied_from_the_folder_itself(folder):
    write(folder, {"a": "1", "b": "2"})
    with writing_to(folder, kind="scores") as out:
        out.copy("a", folder / "b")
        out.copy("b", folder / "a")
    assert held(folder) == {"a": "2", "b": "1"}
