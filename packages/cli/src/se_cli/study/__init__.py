"""Plan, run and verify studies."""
