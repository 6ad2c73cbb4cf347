"""Datasets from outside: the catalogue, the way to their files, and their readers."""
