"""A study as a folder that a reviewer can check."""
