"""The parts of benchmarks/models_se.py."""
