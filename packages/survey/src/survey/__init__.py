"""Literature surveys from PDFs and bibliographies, with a quotation behind every count."""

from survey.bibtex import to_bibtex
from survey.counting import count, find_paper
from survey.errors import FetchError, SurveyError
from survey.papers import Evidence, Paper, Skipped, Survey
from survey.suggestions import Suggestion, suggest

__version__ = "0.1.0"

__all__ = [
    "Evidence",
    "FetchError",
    "Paper",
    "Skipped",
    "Suggestion",
    "Survey",
    "SurveyError",
    "count",
    "find_paper",
    "suggest",
    "to_bibtex",
]
