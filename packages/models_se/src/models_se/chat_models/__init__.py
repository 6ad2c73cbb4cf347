"""Chat models behind an OpenAI-compatible endpoint."""

from models_se.chat_models.sampling import chat
from models_se.chat_models.settings import ChatSettings

__all__ = ["ChatSettings", "chat"]
