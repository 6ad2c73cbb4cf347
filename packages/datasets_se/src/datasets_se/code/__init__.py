"""Code as text: tokens, functions, edits and their variants."""
