"""Reading and writing Hugging Face checkpoints, old file layouts included."""

from models_se.backbones.tokenizer import read_tokenizer
from models_se.backbones.weights import read, store, wrap

__all__ = ["read", "read_tokenizer", "store", "wrap"]
