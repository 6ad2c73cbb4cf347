"""What a PDF says of itself, and what is printed around its text."""

import pytest
from pypdf import PdfWriter

import survey
from survey.reading.document import from_pages
from survey.reading.imprint import doi_of, doi_of_page, place_of
from survey.reading.venues import Place
from tests.survey.pdfs import USE, write_paper, write_pdf

WORDS = ["parsed", "checked", "stored", "built", "signed", "sent", "read", "kept", "run", "shown"]
PAPER = [
    *("Abstract", "We study program repair for source code.", "1 Introduction"),
    *(f"Each program is {word} before the developers see it." for word in WORDS),
    *("2 Approach", "We fine-tune CodeBERT on methods.", "References"),
    "[1] A. Doe. We fine-tune CodeT5 and evaluate CodeT5. 2021.",
]
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:prism="http://prismstandard.org/namespaces/basic/3.0/">
<dc:creator><rdf:Seq><rdf:li>Ann Lee[*]</rdf:li><rdf:li>Bo de Roy</rdf:li></rdf:Seq></dc:creator>
<prism:publicationName>IEEE Transactions on Software Engineering</prism:publicationName>
<prism:coverDisplayDate>April 2025</prism:coverDisplayDate>
<prism:doi>10.1109/TSE.2024.123</prism:doi>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def document(*imprint, head="", **metadata):
    first = ["A Study of Software", *PAPER[:-2], *imprint]
    later = [
        [head.format(page=page), *(f"Part {part} is {word}." for word in WORDS)]
        for page, part in enumerate("abc", 2)
    ]
    return from_pages(["\r\n".join(page) for page in (first, *later)], [14, 9], metadata)


def with_metadata(path, xmp=None, **info):
    writer = PdfWriter(clone_from=path)
    writer.metadata = {f"/{key}": value for key, value in info.items()}
    writer.xmp_metadata = xmp and xmp.encode()
    writer.write(path)
    return path


@pytest.mark.parametrize(
    "numbered",
    [
        [f"{i} {line}" for i, line in enumerate(PAPER, 1)],
        [f"{line} {i}" for i, line in enumerate(PAPER, 98)],
        [f"{i:03} {line}" for i, line in enumerate(PAPER)],
        [*map(str, range(301, 353)), *PAPER],
        [part for i, line in enumerate(PAPER, 7) for part in (str(i), line)],
        [line if i % 5 else f"{i} {line}" for i, line in enumerate(PAPER, 5)],
    ],
    ids=["left", "right", "padded", "in a block", "between", "every fifth"],
)
def test_line_numbers_are_not_text(numbered):
    assert from_pages(["\r\n".join(numbered)], []) == from_pages(["\r\n".join(PAPER)], [])


def test_a_line_number_inside_a_hyphenated_word():
    lines = [f"{i} and so on" for i in range(1, 9)] + ["9 with Code\ufffe10 BERT, as GPT\ufffe4 is"]
    assert "with CodeBERT, as GPT-4 is" in from_pages(["\r\n".join(lines)], []).text


def test_pages_that_open_with_their_line_numbers_are_not_garbled(tmp_path):
    numbers = "\n".join(map(str, range(301, 361)))
    path = write_pdf(tmp_path / "a.pdf", *[(numbers, "\n".join(PAPER[:-2]))] * 2, title="")
    assert survey.count(path).papers[0].models_used == ("CodeBERT",)


def test_running_heads_and_stamps_are_not_text():
    stamp = "Code\ufffearXiv:2305.04207v2 [cs.SE] 9 May 2023"
    found = document(stamp, head="{page} Asking ChatGPT for Tests")
    assert "ChatGPT" not in found.text and "arXiv" not in found.text
    assert place_of(found) == Place("arXiv", 2023)


@pytest.mark.parametrize(
    ("line", "venue", "year"),
    [
        (
            "Proc. ACM Program. Lang., No. OOPSLA. Publication date: May 2021.",
            "OOPSLA",
            2021,
        ),
        ("IEEE TRANSACTIONS ON SOFTWARE ENGINEERING 1", "TSE", None),
        (
            "IEEE TRANSACTIONS ON GAMES, VOL. 7, 2020",
            "IEEE Transactions on Games",
            2020,
        ),
        ("Internetware 2024, July 24-26, 2024, Macau", "Internetware", 2024),
        ("Neural Networks 180 (2021) 115070", "Neural Networks", 2021),
        ("J Softw Evol Proc. 2024;36:e2620.", "J Softw Evol Proc", 2024),
        ("Published as a conference paper at ICLR 2023", "ICLR", 2023),
        ("Findings of the Association for Computational Linguistics: ACL 2022", "ACL", 2022),
        ("DOI 10.1109/QRS62785.2024.00012", "QRS", 2024),
        ("Copyright 2018 held by the owner. Manuscript submitted to ACM", None, None),
        ("© 2018 Association for Computing Machinery.\r\nManuscript submitted to ACM", None, None),
        ("JOURNAL OF LATEX CLASS FILES, VOL. 14, NO. 8, AUGUST 2015", None, None),
        ("Woodstock ’18, June 03-05, 2018, Woodstock, NY", None, None),
        ("An earlier version was published at ICSE 2019.", None, None),
        ("IEEE Trans. Softw. Eng. Downloaded on May 8, 2026", None, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_publishers_lines(line, venue, year):
    assert place_of(document(line)) == Place(venue, year)


def test_a_running_head_names_the_venue():
    assert place_of(document(head="Mending It ASE ’20, September 21, 2020")) == Place("ASE", 2020)
    assert place_of(document(head="{page} Empir Software Eng")).venue == "ESE"


def test_a_year_before_those_of_the_references_is_a_templates():
    text = "© 2018 IEEE\r\n" + "\r\n".join([*PAPER, "[2] Roe. 2023.", "[3] Poe. 2023."])
    assert place_of(from_pages([text], [], {"created": "20240301"})) == Place(
        None, 2024, False, True
    )


def test_dois():
    assert doi_of_page("DOI: 10.1007/978-3-319-12345-8 27") == "10.1007/978-3-319-12345-8_27"
    assert doi_of_page("https://doi.org/10.1145/nnnnnnn.nnnnnnn 10.5281/zenodo.12") is None
    assert doi_of(from_pages(["\r\n".join([*PAPER, "doi:10.1145/77.88"])], [])) is None


def test_the_files_date_is_a_marked_estimate_that_yields_to_any_other(tmp_path, write):
    path = with_metadata(write_paper(tmp_path / "a.pdf"), CreationDate="D:20230517120000Z")
    (paper,) = survey.count(path).papers
    assert (paper.year, paper.year_estimated) == (2023, True)
    record = write("a.csv", f"title,year\n{paper.title},2024\n")
    (paper,) = survey.count([path, record]).papers
    assert (paper.year, paper.year_estimated) == (2024, False)


def test_a_publishers_metadata(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", f"Ann Lee Bo de Roy\nAbstract\n{USE}")
    (paper,) = survey.count(with_metadata(path, XMP)).papers
    assert (paper.authors, paper.doi) == (("Ann Lee", "Bo de Roy"), "10.1109/tse.2024.123")
    assert (paper.venue, paper.year, paper.year_estimated) == ("TSE", 2025, False)


def test_faulty_metadata_costs_no_text(tmp_path):
    path = with_metadata(write_paper(tmp_path / "a.pdf"), "<x", CreationDate="soon", Author="Al Po")
    (paper,) = survey.count(path).papers
    assert (paper.status, paper.authors, paper.year) == ("included", ("Ann Lee",), None)


@pytest.mark.parametrize(
    "byline",
    [
        [("Ann Lee∗†, Bo de Roy1", 11), (", and Cé Poe, Member, IEEE", 11), ("New York", 9)],
        [("ANN LEE, Owl University", 11), ("BO DE ROY and CÉ POE, Owl Lab, New York", 11)],
        [("Ann Lee", 11), ("Belo Horizonte, Brazil", 11), ("Bo de Roy", 11), ("C´e Poe", 11)],
        [("Ann Lee1", 11), (", Bo", 11), ("de Roy2", 11), ("· Cé Poe a,b", 11), ("a@b.org", 11)],
    ],
)
def test_authors_under_the_title(byline):
    lines, sizes = zip(("A Study of", 17), ("Some Software", 17), *byline, strict=True)
    found = from_pages(["\r\n".join([*lines, *PAPER])], [*sizes, 11, 9], {"authors": "Ann Lee"})
    assert [name.lower() for name in found.authors] == ["ann lee", "bo de roy", "cé poe"]
