"""A survey's tables, charts and page."""
