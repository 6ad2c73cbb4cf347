"""Readers of bugs that come with their tests, which each example carries in `meta.tests`."""
