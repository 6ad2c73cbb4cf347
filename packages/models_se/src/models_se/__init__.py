"""Training, decoding and profiling of Transformers on software-engineering tasks.

Importing this package loads no torch; the functions that need it do.
"""

from models_se.catalogue.names import ModelInfo, describe, short_names
from models_se.devices.choosing import Device, choose_device, release_memory
from models_se.errors import ModelError
from models_se.prompting.accounting import Account, account_of
from models_se.prompting.secrets import without_secrets
from models_se.prompting.settings import ChatSettings, EmbeddingSettings
from models_se.prompting.spending import BudgetReachedError, Demand, Prices, SpendingLimit
from models_se.settings import DecodeSettings, ModelSpec, TrainSettings
from models_se.stack import has_stack, require_stack
from models_se.storage.record import read_record
from models_se.systems.fine_tuned import Profile, TrainedModel, load, predict, profile
from models_se.systems.prompted import PromptedModel, chat
from models_se.systems.search import EmbeddingModel
from models_se.training.entry import measure, train
from models_se.training.pace import Pace
from models_se.training.plan import TrainResult, training_steps
from models_se.version import __version__ as __version__

__all__ = [
    "Account",
    "BudgetReachedError",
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
    "has_stack",
    "load",
    "measure",
    "predict",
    "profile",
    "read_record",
    "release_memory",
    "require_stack",
    "short_names",
    "train",
    "training_steps",
    "without_secrets",
]
