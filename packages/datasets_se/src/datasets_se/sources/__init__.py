"""Published sources: the catalogue, downloads, and one reader for each upstream layout."""
