import pytest
from hypothesis import given
from hypothesis import strategies as st

import survey
from survey.labelling.keywords import read_keywords
from survey.labelling.matching import Matcher, fold
from survey.reading.cleaning import clean_pages
from survey.reading.document import from_pages
from tests.survey.pdfs import write_pdf


def hits(path, *keywords):
    (paper,) = survey.count(path, keywords=keywords).papers
    return [quote for quote in paper.evidence if quote.kind == "model"]


def found(term, text):
    cleaned = clean_pages([text])[0]
    return [cleaned[start:end] for (start, end), _ in Matcher([(term, 0)]).find(fold(cleaned))]


def test_a_ligature_is_one_hit_with_its_page_section_and_sentence(tmp_path):
    second = "2 Approach\nOur ﬁne-tuning takes a day. It ends."
    (hit,) = hits(write_pdf(tmp_path / "a.pdf", "1 Introduction\nHello.", second), "fine-tuning")
    assert (hit.page, hit.section) == (2, "2 Approach")
    assert hit.sentence == "Our fine-tuning takes a day."
    assert hit.sentence[hit.start : hit.end] == "fine-tuning"


def test_terms_are_found_across_the_line_ends_of_two_columns(tmp_path):
    left = "1 Introduction\nA neural Trans-\nformer is pre-\ntrained for code\nsearch today."
    right = "The other column\nhas other words\non every one\nof its\nlines."
    path = write_pdf(tmp_path / "a.pdf", (left, right))
    quotes = hits(path, "Transformer", "pre-trained", "code search")
    spelled = sorted(quote.sentence[quote.start : quote.end] for quote in quotes)
    assert spelled == ["Transformer", "code search", "pre-trained"]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("BERT", "CodeBERT, Robert and BERTScore", []),
        ("BERT", "Mutation-\nBERT is new. MutationBERT works.", []),
        ("BERT", "BERT-based (BERT's) BERTs", ["BERT", "BERT", "BERTs"]),
        ("RoBERTa", "ROBERTA in small capitals", ["ROBERTA"]),
        ("Transformer", "a Transformer-\nbased model", ["Transformer"]),
        ("Transformer", "Trans\xad\nformer transformed", ["Transformer"]),
        ("classification", "classiﬁcation", ["classification"]),
        ("bug fixing", "bug \x1cxing: the \x1crst is speci\x1cc", ["bug fixing"]),
        ("pre-trained", "pretrained, pre trained", ["pretrained", "pre trained"]),
        ("GPT-4", "GPT‑4 and GPT-40", ["GPT-4"]),
        ("C++", "C, C++ and C#", ["C++"]),
        (".NET", "ASP.NET, not a net", [".NET"]),
        ("library", "libraries", ["libraries"]),
        ("fuzz*", "fuzzers defuzz", ["fuzzers"]),
        ("代码搜索", "用于代码搜索的模型", ["代码搜索"]),
    ],
)
def test_whole_terms(term, text, expected):
    assert found(term, text) == expected


@given(st.text())
def test_folding_keeps_every_character_in_its_place(text):
    assert len(fold(text)) == len(text)


@given(st.lists(st.text("ab -\n\r\0\ufffeﬁ\x1c.1A"), min_size=1, max_size=4))
def test_any_pages_make_a_document_with_as_many_pages(pages):
    document = from_pages(pages, [])
    assert len(document.page_starts) == len(pages)
    assert document.section_at(0).start == 0


def test_a_keyword_file_has_aliases_and_comments(write):
    path = write("k.txt", "# tools\nC#  # the language\nmutation testing = mutant, PIT\n\nc#\n")
    assert read_keywords(path) == {"C#": [], "mutation testing": ["mutant", "PIT"]}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffBERT\r\n\r\ncode search\r\n",
        "BERT\rcode search",
        "Keywords\n- BERT. \n- code\xa0search\n",
        '1. "BERT",\n2. “code search”;\n',
        '"BERT" OR "code search"',
        '(BERT OR\n"code search")',
        "“BERT” or “code search”",
    ],
)
def test_a_keyword_file_as_people_save_it(write, text):
    assert read_keywords(write("mots clés.txt", text)) == {"BERT": [], "code search": []}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# nothing\n\n", "has no keywords"),
        ("BERT\nT5, GPT\n", "line 2.*could be several terms"),
        ("BERT\n---\n", "line 2.*is not a term"),
        ('"CodeT5" AND "repair"', "line 1: a keyword list has no AND"),
        ("BERT\n(GPT OR T5) NOT survey", "line 2: a keyword list has no NOT"),
        ('TITLE-ABS-KEY("GPT" OR "T5")', "has no TITLE-ABS-KEY"),
        ("x" * 101, "at most 100 characters"),
        ("@article{a,\n title={T}}", "not a keyword list"),
        ("BERT".encode("utf-16"), "Save it as UTF-8"),
        ("BERT\ncafé".encode("cp1252"), "not UTF-8"),
    ],
)
def test_unusable_keywords_are_refused(write, content, cause):
    with pytest.raises(survey.SurveyError, match=cause):
        read_keywords(write("k.txt", content))


WORDS = st.text("abcXYZé", min_size=2, max_size=8)


@given(st.dictionaries(WORDS.map(str.lower), st.lists(WORDS, max_size=3), min_size=1))
def test_keywords_come_back_as_written(keywords):
    lines = [f"{name} = {', '.join(aliases)}  # why" for name, aliases in keywords.items()]
    assert read_keywords(lines) == keywords
