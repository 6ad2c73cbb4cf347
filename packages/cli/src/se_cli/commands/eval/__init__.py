"""`se eval`: scoring files, running studies, and their bundles."""
