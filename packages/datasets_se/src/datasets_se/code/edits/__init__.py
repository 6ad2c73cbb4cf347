"""The tagged repair format: a fix as edits with three tokens of context."""
