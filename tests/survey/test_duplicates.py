import pytest

import survey
from survey import merging
from survey.reading.records import Record

REPAIR, SEARCH = "Fixing small bugs with CodeT5", "Searching for code with CodeBERT"


@pytest.mark.parametrize(
    ("rows", "papers"),
    [
        (f"{REPAIR},Ann Doe\n{SEARCH},Bo Roe", 2),
        (f"{REPAIR},Ann Doe,chapter\n{SEARCH},Ann Doe,chapter", 2),
        (f"{REPAIR}\n{SEARCH}", 2),
        (f"{REPAIR},Ann Doe\nReparación de errores pequeños,A. Doe", 1),
        (f"{REPAIR}\n{REPAIR}: a study of five projects", 1),
        (f"{REPAIR},Ann Doe\n,Bo Roe", 1),
    ],
)
def test_one_doi_is_one_paper_unless_it_is_a_books(write, rows, papers):
    text = "doi,title,authors,type\n" + "\n".join(f"10.1/a,{row}" for row in rows.split("\n"))
    found = survey.count(write("a.csv", text)).papers
    assert len({paper.id for paper in found}) == len(found) == papers


@pytest.mark.parametrize("differing", ["doi", "authors", "container"])
def test_many_records_with_one_title_are_not_compared_in_pairs(monkeypatch, differing):
    def record(i):
        value = (f"Author{i}",) if differing == "authors" else f"10.1/{i}"
        return Record(source=str(i), title="Introduction", **{differing: value})

    comparisons, agree = [], merging._agree
    monkeypatch.setattr(merging, "_agree", lambda a, b: comparisons.append(1) or agree(a, b))
    groups = merging.merge([record(i % 500) for i in range(1000)])
    assert len(groups) == (1 if differing == "container" else 500)
    assert len(comparisons) < 20 * 1000
