"""Chat models behind an OpenAI-compatible endpoint."""

from models_se.prompting.sampling import chat
from models_se.prompting.settings import ChatSettings

__all__ = ["ChatSettings", "chat"]
