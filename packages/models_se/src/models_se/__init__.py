"""Training, decoding and profiling of Transformers on software-engineering tasks.

Importing this package loads no torch; the functions that need it do.
"""

from models_se.catalogue import ModelInfo, describe, short_names
from models_se.errors import ModelError
from models_se.folder import TrainedModel, load, read_record
from models_se.hardware import Device, choose_device, release_memory
from models_se.pace import Pace, measure
from models_se.prediction import Profile, predict, profile
from models_se.prompting.accounting import Account, account_of
from models_se.prompting.settings import ChatSettings, EmbeddingSettings
from models_se.prompting.spending import Demand, Prices, SpendingLimit
from models_se.settings import DecodeSettings, ModelSpec, TrainSettings
from models_se.systems.prompted import PromptedModel, chat
from models_se.systems.search import EmbeddingModel
from models_se.training import TrainResult, train, training_steps

__version__ = "0.1.0"

__all__ = [
    "Account",
    "ChatSettings",
    "DecodeSettings",
    "Demand",
    "Device",
    "EmbeddingModel",
    "EmbeddingSettings",
    "ModelError",
    "ModelInfo",
    "ModelSpec",
    "Pace",
    "Prices",
    "Profile",
    "PromptedModel",
    "SpendingLimit",
    "TrainResult",
    "TrainSettings",
    "TrainedModel",
    "account_of",
    "chat",
    "choose_device",
    "describe",
    "load",
    "measure",
    "predict",
    "profile",
    "read_record",
    "release_memory",
    "short_names",
    "train",
    "training_steps",
]
