"""Files: streams of lines, tables, and the folder that a dataset is kept in."""
