"""Deciding from its text which models a paper uses, for what, and on which data."""
