"""From a study's predictions to its rows, tests and findings."""
