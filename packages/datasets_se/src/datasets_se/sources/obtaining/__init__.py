"""Getting the files of a source: from its publisher, the Hub, a mirror or a local copy."""
