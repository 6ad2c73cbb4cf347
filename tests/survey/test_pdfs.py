import os
import shutil

import survey
from survey.labelling import hits
from survey.reading import extraction
from tests.survey.pdfs import USE, write_endless, write_paper, write_pdf, write_scan


def outcomes(*arguments, **options):
    papers = survey.count(*arguments, **options).papers
    return {paper.id: (paper.status, paper.reason.partition(":")[0]) for paper in papers}


def test_unreadable_files_are_named_with_their_cause_and_the_rest_are_read(tmp_path, write):
    whole = write_paper(tmp_path / "good.pdf").read_bytes()
    write_scan(tmp_path / "scan.pdf")
    write_pdf(tmp_path / "stamped.pdf", *["Downloaded from the library"] * 6)
    write_paper(tmp_path / "locked.pdf", encrypt="secret")
    write("cut.pdf", whole[: len(whole) // 2])
    write("damaged.pdf", b"%PDF-1.4\nnonsense\n%%EOF")
    write("page.pdf", "<html>Are you a robot?</html>")
    write("empty.pdf", "")
    os.mkfifo(tmp_path / "pipe.pdf")
    (tmp_path / "link.pdf").symlink_to("nowhere")
    causes = {
        **{"scan": "scanned", "stamped": "scanned", "locked": "encrypted", "cut": "cut off"},
        **{"damaged": "damaged or cut off", "page": "not a PDF", "empty": "not a PDF"},
        **{"pipe": "cannot be opened", "link": "cannot be opened"},
    }
    assert outcomes(tmp_path) == {
        "good": ("included", "uses CodeBERT"),
        **{name: ("unreadable", cause) for name, cause in causes.items()},
    }


def test_an_endless_file_is_given_up_and_the_next_is_read(tmp_path):
    write_paper(tmp_path / "a.pdf", title="The First of the Three Papers")
    write_endless(tmp_path / "b.pdf")
    write_paper(tmp_path / "c.pdf", title="The Last of the Three Papers")
    found = outcomes(tmp_path, time_limit=1.5)
    assert found.pop("b") == ("unreadable", "too slow")
    assert found == dict.fromkeys("ac", ("included", "uses CodeBERT"))


def test_text_is_cached_by_content(tmp_path, monkeypatch):
    first, cache = write_paper(tmp_path / "a.pdf"), tmp_path / "cache"
    expected = survey.count(first, cache=cache).papers[0].evidence
    with monkeypatch.context() as patch:
        patch.delattr(extraction.Reader, "read")
        moved = shutil.copy(first, tmp_path / "b.pdf")
        assert survey.count(moved, cache=cache).papers[0].evidence == expected
    for stored in cache.iterdir():
        stored.write_text('{"cut')
    assert survey.count(first, cache=cache).papers[0].evidence == expected
    write_paper(first, "We interview people.")
    assert outcomes(first, cache=cache) == {"a": ("excluded", "no keyword found")}


def test_a_cache_that_cannot_be_written_costs_no_result(tmp_path, write):
    paper = write_paper(tmp_path / "a.pdf")
    assert outcomes(paper, cache=write("a file", "")) == {"a": ("included", "uses CodeBERT")}


def test_many_files_are_read_in_parallel_with_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_FILES_PER_PROCESS", 5)
    for i in range(14):
        write_paper(tmp_path / f"{i:02}.pdf", title=f"A Study of Software, Number {i}")
    steps = []
    papers = survey.count(tmp_path, progress=lambda *step: steps.append(step)).papers
    assert {p.id: p.title.split()[-1] for p in papers} == {f"{i:02}": str(i) for i in range(14)}
    assert steps == [("Reading PDFs", done, 14) for done in range(1, 15)]


def test_hidden_folders_environments_and_loops_are_not_entered(tmp_path, write):
    write_paper(tmp_path / "thèse 1" / "A.PDF")
    for name in (".git/b.pdf", "env/lib/c.pdf", "env/pyvenv.cfg", "._A.pdf", "data.csv"):
        write(name, "")
    (tmp_path / "thèse 1" / "loop").symlink_to(tmp_path)
    assert list(outcomes([tmp_path, tmp_path / "thèse 1" / "A.PDF"])) == ["A"]


def test_quotations_of_one_name_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(hits, "MAX_HITS", 3)
    (paper,) = survey.count(write_paper(tmp_path / "a.pdf", f"{USE} " * 5)).papers
    assert (paper.models_used, len(paper.evidence)) == (("CodeBERT",), 3)
