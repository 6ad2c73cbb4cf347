"""Metrics, paired comparisons and trivial baselines for models of code."""

__version__ = "0.1.0"
