"""Literature surveys from PDFs and bibliographies, with a quotation behind every count."""

__version__ = "0.1.0"
