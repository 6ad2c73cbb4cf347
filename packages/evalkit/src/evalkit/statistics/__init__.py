"""Intervals, paired tests and slices: what can be concluded from scores."""
