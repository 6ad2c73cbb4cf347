"""The few sentences with which a study answers, for one task."""
