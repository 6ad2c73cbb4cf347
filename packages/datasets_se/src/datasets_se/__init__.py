"""Software-engineering datasets: building, mining, transforms and a leakage audit."""

__version__ = "0.1.0"
