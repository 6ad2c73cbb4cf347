"""Literature surveys from PDFs and bibliographies, with a quotation behind every count."""

from survey.counting import count, find_paper
from survey.errors import FetchError, SurveyError
from survey.fetching.results import Download, Retrieval
from survey.fetching.run import fetch
from survey.papers import Conflict, Evidence, Paper, Skipped, Survey
from survey.review.agreement import Agreement, agreement
from survey.review.logbook import find_decisions
from survey.review.session import Review
from survey.review.simulation import Simulation, simulate
from survey.suggestions import Suggestion, suggest
from survey.tables import tabulate
from survey.tables.bibliography import to_bibtex
from survey.tables.changes import changes
from survey.tables.tally import Tally

__version__ = "0.1.0"

__all__ = [
    "Agreement",
    "Conflict",
    "Download",
    "Evidence",
    "FetchError",
    "Paper",
    "Retrieval",
    "Review",
    "Simulation",
    "Skipped",
    "Suggestion",
    "Survey",
    "SurveyError",
    "Tally",
    "agreement",
    "changes",
    "count",
    "fetch",
    "find_decisions",
    "find_paper",
    "simulate",
    "suggest",
    "tabulate",
    "to_bibtex",
]
