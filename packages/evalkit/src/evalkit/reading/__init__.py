"""References and predictions from the files that people have."""

from evalkit.reading.predictions import read_predictions
from evalkit.reading.references import read_references, stream_references

__all__ = ["read_predictions", "read_references", "stream_references"]
