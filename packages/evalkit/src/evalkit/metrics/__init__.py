"""The metrics. `table` finds each by its name."""
