"""Instruction and embedding models that run on this machine. torch is imported only on use."""

from models_se.systems.local.chat import Ask, Completion, LocalChat
from models_se.systems.local.embedder import LocalEmbedder

__all__ = ["Ask", "Completion", "LocalChat", "LocalEmbedder"]
