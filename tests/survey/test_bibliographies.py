import csv
import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import survey
from survey.reading.bibliography import _ris, read_bibliography
from survey.reading.bibtex import parse, write_records
from survey.reading.records import Record
from survey.reading.textfiles import read_table

TITLE = "Fixing Bugs with CodeT5"
ABSTRACT = "We fix 40% of bugs & more, in café code."
EXPORTS = {
    "dblp.bib": r"""@inproceedings{DBLP:conf/icse/Lee22,
  author = {Ann Lee and
            Ren{\'{e}} Roy}, title = {Fixing Bugs with
  {CodeT5}}, booktitle = {44th {IEEE/ACM} International Conference on Software Engineering},
  year = {2022}, doi = {10.1145/1\_2}, abstract = {We fix 40% of bugs \& more, in caf\'e code.}}""",
    "biblatex.bib": f"""@inproceedings{{lee, author = {{Lee, Ann and Roy, René}}, title = "{TITLE}",
  date = {{2022-05-21}}, eventtitle = {{ICSE '22}}, url = {{https://doi.org/10.1145/1_2}},
  abstract = {{{ABSTRACT}}}}}""",
    "zotero.ris": f"""TY  - CONF\nTI  - {TITLE}\nAU  - Lee, Ann\nAU  - Roy, René\nPY  - 2022/05//
T2  - ICSE 2022\nDO  - 10.1145/1_2\nAB  - We fix 40% of bugs & more,\nin café code.\nER  - \n""",
    "ieee.csv": f"""Document Title,Authors,Publication Title,Publication Year,Abstract,DOI
{TITLE},A. Lee; R. Roy,2022 Int. Conf. (ICSE),2022,"{ABSTRACT}",10.1145/1_2""",
    "scopus.csv": f"""Authors,Title,Year,Source title,DOI,Abstract,References,Document Type
Lee A.; Roy R.,{TITLE},2022,Proceedings - International Conference on Software Engineering,\
10.1145/1_2,"{ABSTRACT}",{"a reference; " * 12_000},Conference paper""",
    "zotero.csv": f"""Item Type,Publication Year,Author,Title,Publication Title,DOI,Abstract Note
conferencePaper,2022,"Lee, Ann; Roy, René",{TITLE},ICSE,10.1145/1_2,"{ABSTRACT}"\n""",
    "by hand.csv": f"""My papers;;;\n\n TITLE ; Authors;Venue;YEAR;doi;abstract\n;;;;;
{TITLE};"Ann Lee; René Roy";icse;2022.0;DOI:10.1145/1_2;{ABSTRACT}\n""",
}
SAVED = {"plain": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_paper(write, name, saved):
    (paper,) = survey.count(write(name, SAVED[saved](EXPORTS[name]))).papers
    assert (paper.title, paper.abstract, len(paper.authors)) == (TITLE, ABSTRACT, 2)
    assert (paper.venue, paper.year, paper.doi) == ("ICSE", 2022, "10.1145/1_2")
    assert (paper.file, paper.basis, paper.status) == (None, "title and abstract", "included")


def test_all_the_exports_together_are_one_paper_with_every_source(write):
    (paper,) = survey.count([write(name, text) for name, text in EXPORTS.items()]).papers
    assert len(paper.sources) == len(EXPORTS)


@pytest.mark.parametrize(
    "second",
    [
        "@article{b,\n title = {Two}\n year = {2020}\n}",
        "@article{b,\n title = {Two {open},\n year = {2020}\n}",
        "@article{b,\n year = 2020}",
        "@article{b,\n title = " + "{" * 60 + "Two" + "}" * 60 + "}",
        "@article{b, title = " + " # ".join(["{a}"] * 200) + "}",
    ],
    ids=["no comma", "open brace", "no title", "deep", "many parts"],
)
def test_a_broken_entry_is_reported_with_its_line(write, second):
    path = write("a.bib", f"@article{{a, title={{One}}}}\n\n{second}\n@article{{c, title={{Six}}}}")
    result = survey.count(path)
    assert [paper.title for paper in result.papers] == ["One", "Six"]
    assert [(entry.source, entry.kind) for entry in result.skipped] == [(f"{path}:3", "unreadable")]


def test_valid_bibtex_loads_with_all_its_fields(write):
    text = """@string{tse = "IEEE Transactions on Software Engineering"}
        @comment{nothing} @preamble{"x"}
        @ARTICLE{a, Title = "One" # { more}, journal = TSE, month = jul, year = 2020}
        @online{a, title = {Two}, url = {https://example.org/~a%20b}, year = {2021},}
        @misc(c, title = {Three \\texttt{null}s}, year = {2022})"""
    one, two, three = read_bibliography(write("a.bib", text))
    assert (one.title, one.year) == ("One more", 2020)
    assert one.container == "IEEE Transactions on Software Engineering"
    assert (two.details["url"], two.year) == ("https://example.org/~a%20b", 2021)
    assert three.title == "Three nulls"


def test_artifacts_and_front_matter_are_set_aside(write):
    titles = ["Message from the Chairs", "Author Index", "ASE 2023 Program Committee", "Index Bugs"]
    text = "".join(f"@inproceedings{{k, title={{{title}}}}}\n" for title in titles)
    result = survey.count(write("a.bib", text + "@software{s, title={Index Bugs}}"))
    assert [paper.title for paper in result.papers] == ["Index Bugs"]
    assert Counter(entry.kind for entry in result.skipped) == {"front matter": 3, "artifact": 1}


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.ris", "TY  - JOUR\nTI  - One\nER  -\n\nTY  - JOUR\nTI  - Cut off", 5),
        ("a.ris", "TY \xa0– JOUR\nTI – One\nER –\n\nTI  - No start\nER  - ", 5),
        ("a.csv", "title,year\nOne,2020\nTwo, with a comma,2021\n", 3),
    ],
)
def test_a_broken_record_or_row_is_reported_with_its_line(write, name, text, line):
    one, broken = read_bibliography(path := write(name, text))
    assert (one.title, broken.kind, broken.source) == ("One", "unreadable", f"{path}:{line}")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bib", EXPORTS["ieee.csv"], "no entries in the format"),
        ("a.bib", EXPORTS["zotero.ris"], "no entries in the format"),
        ("a.ris", EXPORTS["dblp.bib"], "no entries in the format"),
        ("a.csv", EXPORTS["dblp.bib"], "no entries in the format"),
        ("a.csv", "name,year\nOne,2020", "title column"),
        ("a.csv", "title,year\n", "no entries"),
        ("a.csv", "title,Title\nOne,Two", "two columns named 'title'"),
        ("a.csv", 'title,year\n"One,2020\nTwo,2021\n', "line 2: a quote is not closed"),
        ("a.csv", 'title,year\n"One,2020\n"Two",2021\n', "line 2: a quote is not closed"),
        ("a.xlsx", "PK", "neither a PDF nor"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_in_the_wrong_format_is_refused(write, name, content, cause):
    with pytest.raises(survey.SurveyError, match=cause):
        survey.count(write(name, content))


TEXT = st.text("ab éμ≤{}\\%&$#_~^\"@,=-'`", min_size=1).map(lambda text: " ".join(text.split()))


@given(TEXT.filter(bool), TEXT)
def test_written_bibtex_reads_back_as_the_same_text(title, abstract):
    text = write_records([Record(source="", key=title, title=title, abstract=abstract)])
    ((_, fields),) = parse(text, verbatim=())
    assert (fields["title"], fields.get("abstract", "")) == (title, abstract)


@given(st.text('ab {}"\\#,=%\n$'))
def test_no_field_hides_the_entries_around_it(field):
    text = f"@misc{{a, title={{A}}}}\n@misc{{b, title={field}}}\n@misc{{c, title={{C}}}}\n"
    entries = [fields for _, fields in parse(text, verbatim=())]
    assert (len(entries), entries[0]["title"], entries[2]["title"]) == (3, "A", "C")


@given(st.lists(st.sampled_from(["TY  - JOUR", "TI  - A", "ER  - ", "", "more"]), max_size=8))
def test_no_lines_hide_the_ris_records_around_them(lines):
    sound = "TY  - JOUR\nTI  - Sound\nER  - "
    entries = list(_ris("a.ris", "\n".join([sound, *lines, sound])))
    assert (entries[0].title, entries[-1].title) == ("Sound", "Sound")
    assert len(entries) >= 2 + max(lines.count("TY  - JOUR"), lines.count("ER  - "))


CELL = st.text('ab,;\t|"\n ').map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL), max_size=4), st.sampled_from(",;\t|"))
def test_a_table_reads_back_under_any_separator(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([("title", "b"), *rows])
    _, read = read_table("a.csv", text.getvalue(), lambda names: "title" in names)
    assert [(cells["title"], cells["b"]) for _, cells in read] == rows


@pytest.mark.parametrize(
    ("name", "entries", "abstracts"),
    [
        ("acm-dl-pldi2023.bib", 148, 83),
        ("ieee-xplore-ase2023-first120.bib", 120, 119),
        ("dblp-author.bib", 32, 0),
        ("ieee-xplore.ris", 25, 25),
    ],
)
def test_real_exports_are_accounted_for(shared, name, entries, abstracts):
    result = survey.count(shared / "survey" / "bib" / name)
    assert sum(len(paper.sources) for paper in result.papers) + len(result.skipped) == entries
    assert all(entry.kind != "unreadable" for entry in result.skipped)
    assert sum(bool(paper.abstract) for paper in result.papers) == abstracts
