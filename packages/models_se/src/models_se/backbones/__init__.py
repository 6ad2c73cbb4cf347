"""Reading and writing Hugging Face checkpoints, old file layouts included."""

from models_se.backbones.tokenizer import open_tokenizer, read_tokenizer
from models_se.backbones.weights import read, store, wrap

__all__ = ["open_tokenizer", "read", "read_tokenizer", "store", "wrap"]
