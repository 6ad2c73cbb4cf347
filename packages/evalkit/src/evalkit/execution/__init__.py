"""Judging repairs by running their tests. No other part of evalkit runs a candidate."""
