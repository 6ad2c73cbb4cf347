"""Reading PDFs and bibliography exports, and merging the copies of a paper."""
