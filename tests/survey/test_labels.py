import csv
import functools

import pytest

import survey
from survey.labelling.keywords import read_keywords
from survey.labelling.screening import Screener
from survey.labelling.taxonomy import RENAMED, load_taxonomy
from survey.reading.document import from_abstract, from_pages
from tests.survey.pdfs import USE

KEYWORDS = ("BERT", "GPT", "Transformer")


@functools.cache
def screener(*keywords):
    return Screener(load_taxonomy(), read_keywords(keywords) if keywords else None)


def screen(*keywords, title="A Study of Software", approach="Nothing.", related="", references=""):
    text = (
        f"{title}\r\nAnn Lee\r\nAbstract\r\nIt is hard.\r\n1 Introduction\r\nThey change.\r\n"
        f"2 Approach\r\n{approach}\r\n3 Related Work\r\n{related}\r\nReferences\r\n{references}"
    )
    return screener(*keywords).screen(from_pages([text], [14, 9, 9, 9]))


@pytest.mark.parametrize(
    ("approach", "used"),
    [
        ("We fine-tune CodeT5 on it. Our tool feeds each method to CodeT5.", {"CodeT5"}),
        ("We use a pre-trained BERT model to embed the reports.", {"BERT"}),
        ("Model BLEU EM\r\nPLBART 18.2 3.1\r\nOurs 19.0 3.3", {"PLBART"}),
        (f"{USE} We use CodeBERT again. CodeBERT is based on RoBERTa.", {"CodeBERT"}),
        (f"{USE} We use CodeBERT again. We use the RoBERTa tokenizer.", {"CodeBERT"}),
        ("We train a Transformer encoder. We use a Transformer decoder.", {"Transformer"}),
        ("We prompt gpt-4o-mini. We also ask GPT-4o to judge.", {"GPT-4o"}),
        ("We use GraphCode-\r\nBERT here. We train GraphCodeBERT for a day.", {"GraphCodeBERT"}),
        ("Each report is embedded with Sentence-BERT.", {"Sentence-BERT"}),
        ("The tool queries CodeT5 for each line.", {"CodeT5"}),
        ("The target models are CodeT5, PLBART and CodeGPT.", {"CodeT5", "PLBART", "CodeGPT"}),
        ("GPT-4o serves as the judge.", {"GPT-4o"}),
        ("Following Lee et al. [4], UniXcoder is also included.", {"UniXcoder"}),
    ],
)
def test_models_that_are_used(approach, used):
    labels = screen(approach=approach)
    assert (labels.status, set(labels.models_used)) == ("included", used)


@pytest.mark.parametrize(
    "parts",
    [
        {"related": "Lee et al. fine-tune CodeBERT. They use CodeBERT twice. CodeBERT is big."},
        {"references": "[1] CodeBERT: we use CodeBERT. [2] We train CodeBERT."},
        {"approach": "In future work we will use CodeBERT. We plan to train CodeBERT."},
        {"approach": "Owl [3] uses CodeBERT. Their inputs are embedded with CodeBERT."},
        {"approach": "We hope that others will fine-tune CodeBERT."},
        {"related": "Owl uses CodeBERT. Each line is embedded with CodeBERT."},
        {"approach": "We do not use CodeBERT. We cannot train CodeBERT."},
        {"approach": "Unlike CodeBERT, we use rules. In contrast to CodeBERT, we train nothing."},
        {"approach": "We used ChatGPT to fix our grammar. We used ChatGPT to polish the text."},
    ],
)
def test_models_that_are_only_mentioned(parts):
    labels = screen(**parts)
    assert (labels.status, labels.reason) == ("excluded", "keywords only mentioned")
    assert len(labels.models_mentioned) == 1


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        ({"references": "[1] Bart Jacobs and Ann Lee. Neural proofs."}, "BART"),
        ({"references": "[1] Roberta Gori. On logic."}, "RoBERTa"),
        ({"approach": "We use a predicate transformer. We apply the transformer."}, "Transformer"),
        ({"approach": "We use the transformer of Robert on Hilbert spaces."}, "Transformer"),
        ({"approach": "We ran T3 and T4. We use T5 for loops, and we run T5 last."}, "T5"),
    ],
)
def test_coincidences(parts, name):
    labels = screen(**parts)
    assert (labels.reason, labels.coincidences) == ("keywords only by coincidence", (name,))


def test_a_long_paper_must_say_more_than_a_short_one():
    filler = "Rows are checked.\r\n" * 1200
    labels = [
        screen(approach="Lines are embedded with CodeBERT."),
        screen(approach="Lines are embedded with CodeBERT.", related=filler),
        screen(approach="We use CodeBERT.", related=filler),
    ]
    assert [(each.status, "status" in each.close_calls) for each in labels] == [
        *[("included", True), ("excluded", True), ("included", True)]
    ]


def test_reviews_and_other_fields_are_excluded_with_their_reason():
    review = from_abstract("ChatGPT for Testing: A Systematic Literature Review", "")
    assert screener().screen(review).reason == "a review of other papers"
    medicine = from_abstract("Reading X-Rays", "We fine-tune BERT on clinical notes. " * 10)
    assert screener().screen(medicine).reason == "not about software engineering"
    assert screener("BERT").screen(medicine).status == "included"


def test_a_keyword_covers_its_versions_but_not_other_models():
    text = "We prompt GPT-4. We evaluate GPT-3.5. We use C-BERT. We train C-BERT."
    labels = screen(*KEYWORDS, approach=text)
    assert (labels.models_used, labels.models_mentioned) == (("GPT",), ())


def test_keywords_may_be_about_any_topic():
    text = "We use KLEE on each driver. We apply symbolic execution to paths."
    assert screen("symbolic execution = KLEE", approach=text).models_used == ("symbolic execution",)


def test_datasets_count_where_they_are_used():
    text = "We evaluate on Defects4J. We run the tests of Defects4J. It bears noting."
    assert screen(approach=text, related="They use QuixBugs.").datasets == ("Defects4J",)


@pytest.mark.parametrize(
    ("title", "abstract", "expected"),
    [
        ("Neural Program Repair", "Code search is popular.", {"Bug Fixing"}),
        ("Locating and Fixing Faults", "", {"Bug Localization", "Bug Fixing"}),
        ("Trusting Generated Code Summaries", "", {"Code Summarization"}),
        ("Generative Models of Code", "", set()),
        ("From Pascal: Python to Rust", "", {"Code Translation"}),
        ("Generating Unit Tests from Code", "", {"Test Generation", "Software Testing"}),
        ("Owl", "Models help in tasks such as code review. We study code search.", {"Code Search"}),
        ("Owl", "Models help in tasks such as code review.", set()),
        ("Owl", "Models power code review and code search. We count their tokens.", set()),
        ("Type Inference with Generated Programs", "", {"Type Inference"}),
        ("Owl: Learning with Graphs for Code Search", "", {"Code Search"}),
        ("Saving Time with Code Search", "", {"Code Search"}),
        ("Judging Code Generation without Test Cases", "", {"Code Generation"}),
        ("Code Search, not Code Review", "", {"Code Search"}),
        ("Owl", "We translate whole libraries into Rust.", {"Code Translation"}),
    ],
)
def test_applications(title, abstract, expected):
    labels = screener().screen(from_abstract(title, abstract))
    assert set(labels.applications) == expected
    assert {q.name for q in labels.evidence if q.kind == "application"} == expected


def test_a_taxonomy_file_adds_alters_and_removes(write):
    changes = write(
        "t.toml",
        '\ufeff[models]\r\nOwlNet = { terms = "Owl-7B" }\r\nBERT = { remove = true }\r\n'
        '[applications."Build Repair"]\r\nterms = "broken build"\r\nwithin = "Bug Fixing"\r\n',
    )
    export = write("a.csv", "title\nOwl-7B and BERT for Broken Builds\n")
    (paper,) = survey.count(export, taxonomy=changes).papers
    assert (paper.models_used, paper.applications) == (("OwlNet",), ("Build Repair", "Bug Fixing"))


def test_a_taxonomy_file_may_spell_a_name_as_an_earlier_release_did(write):
    changes = write("t.toml", '[applications."Code Readbility Improvement"]\nterms = "tidy code"')
    (paper,) = survey.count(write("a.csv", "title\nTidy Code\n"), taxonomy=changes).papers
    assert paper.applications == ("Code Readability Improvement",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[models", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("format = 2", "has format 2"),
        ("[modles]\nA = {}", "'modles' is not one of the tables"),
        ('[models]\nA = { trems = "b" }', "'trems' is not one of"),
        ("[models]\nA = { terms = 3 }", "must be a quoted text"),
        ('[applications.A]\nwithin = "B"', "names 'B'"),
        ('[applications.A]\nnear = ["b c"]', "needs two sides"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_taxonomy_is_refused(write, text, cause):
    with pytest.raises(survey.SurveyError, match=cause):
        load_taxonomy(write("t.toml", text))


def test_suggestions_are_frequent_names_that_the_keywords_miss(write):
    rows = "".join(
        f"Paper {word},We fine-tune OwlBERT and CodeT5 and BERT on GitHub.\n"
        for word in ("one", "two", "three")
    )
    export = write("a.csv", f"title,abstract\n{rows}Rare,We use OnceGPT.\n")
    found = survey.suggest(export, keywords=KEYWORDS)
    assert [(s.name, s.papers) for s in found] == [("CodeT5", 3), ("OwlBERT", 3)]


def test_the_taxonomy_has_the_studys_applications_under_their_names(shared):
    files = (shared / "survey" / "study-lists").glob("applications-*.txt")
    names = {line.strip() for file in files for line in file.read_text().splitlines()}
    assert len(names) > 100
    assert names - set(load_taxonomy().applications) == set(RENAMED)


def test_real_papers_are_included_as_labelled(shared):
    folder = shared / "survey" / "papers"
    with (folder / "labels.csv").open() as file:
        relevant = {row["file"][:-4] for row in csv.DictReader(file) if row["relevant"] == "yes"}
    papers = survey.count(folder).papers
    included = {paper.id for paper in papers if paper.status == "included"}
    assert len(papers) == 25
    assert len(included & relevant) >= 0.9 * max(len(included), len(relevant))
