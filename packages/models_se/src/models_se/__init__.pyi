from .catalogue.names import ModelInfo, describe, short_names
from .devices.choosing import Device, choose_device, release_memory
from .errors import ModelError
from .prompting.accounting import Account, account_of
from .prompting.secrets import without_secrets
from .prompting.settings import ChatSettings, EmbeddingSettings
from .prompting.spending import BudgetReachedError, Demand, Prices, SpendingLimit
from .settings import DecodeSettings, ModelSpec, TrainSettings
from .stack import has_stack, require_stack
from .storage.record import read_record
from .systems.fine_tuned import Profile, TrainedModel, load, predict, profile
from .systems.prompted import PromptedModel, chat
from .systems.search import EmbeddingModel
from .training.entry import measure, train
from .training.pace import Pace
from .training.plan import TrainResult, training_steps

__version__: str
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
