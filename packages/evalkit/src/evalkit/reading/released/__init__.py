"""Candidate repairs with the verdicts that their authors released. Reading them runs nothing."""
