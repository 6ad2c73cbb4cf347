"""One reader for each layout in which data is published."""
