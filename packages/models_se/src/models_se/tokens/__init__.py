"""Vocabularies, and making one that can spell the data."""
