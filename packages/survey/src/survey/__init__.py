"""Literature surveys from PDFs and bibliographies, with a quotation behind every count."""

from survey.counting import count, find_paper
from survey.errors import FetchError, SurveyError
from survey.fetching.results import Download, Retrieval
from survey.fetching.run import fetch
from survey.papers import Evidence, Paper, Skipped, Survey
from survey.suggestions import Suggestion, suggest
from survey.tables.bibliography import to_bibtex

__version__ = "0.1.0"

__all__ = [
    "Download",
    "Evidence",
    "FetchError",
    "Paper",
    "Retrieval",
    "Skipped",
    "Suggestion",
    "Survey",
    "SurveyError",
    "count",
    "fetch",
    "find_paper",
    "suggest",
    "to_bibtex",
]
