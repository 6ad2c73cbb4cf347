"""Training, decoding and profiling of Transformers on software-engineering tasks.

Importing this package loads no torch; the functions that need it do.
"""

from models_se.catalogue import ModelInfo, describe, short_names
from models_se.chat_models import ChatSettings, chat
from models_se.errors import ModelError
from models_se.folder import TrainedModel, load, read_record
from models_se.prediction import Profile, predict, profile
from models_se.settings import DecodeSettings, ModelSpec, TrainSettings
from models_se.training import TrainResult, train

__version__ = "0.1.0"

__all__ = [
    "ChatSettings",
    "DecodeSettings",
    "ModelError",
    "ModelInfo",
    "ModelSpec",
    "Profile",
    "TrainResult",
    "TrainSettings",
    "TrainedModel",
    "chat",
    "describe",
    "load",
    "predict",
    "profile",
    "read_record",
    "short_names",
    "train",
]
