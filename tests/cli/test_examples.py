"""`se examples`."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
PAPER = "survey/papers/ASE/2022/repair.pdf"


def test_the_samples_are_copied(se, tmp_path):
    copied = se("examples", tmp_path / "new folder", "--json").json["copied"]
    assert PAPER in copied
    for name in copied:
        assert (tmp_path / "new folder" / name).read_bytes() == (EXAMPLES / name).read_bytes()


def test_a_second_copy_keeps_edits_and_brings_back_what_is_missing(se, tmp_path):
    se("examples", tmp_path)
    (tmp_path / "survey/keywords.txt").write_text("mine")
    (tmp_path / PAPER).unlink()
    assert se("examples", tmp_path, "--json").json["copied"] == [PAPER]
    assert (tmp_path / "survey/keywords.txt").read_text() == "mine"


def test_a_file_in_the_folders_place_is_refused(se, tmp_path):
    (tmp_path / "taken").write_text("mine")
    assert se("examples", tmp_path / "taken").status == 2
    assert (tmp_path / "taken").read_text() == "mine"
