"""What `se eval score` and `se eval compare` report."""
