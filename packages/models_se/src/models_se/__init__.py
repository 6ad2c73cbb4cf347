"""Training, decoding and profiling of Transformers on software-engineering tasks."""

__version__ = "0.1.0"
