"""Systems that learn nothing. A model that does not beat them has not shown anything."""
