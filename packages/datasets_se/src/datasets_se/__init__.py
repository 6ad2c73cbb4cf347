"""Software-engineering datasets: building, mining, transforms and a leakage audit."""

from datasets_se.code.abstraction import abstract, restore
from datasets_se.code.edits import apply_edit, encode_edit
from datasets_se.code.forms import Form, form_of, tagged, with_tokens
from datasets_se.code.lexing import lex, unlex, words
from datasets_se.deriving.history import history_fingerprint
from datasets_se.deriving.hunks import regroup
from datasets_se.deriving.mining import mine
from datasets_se.deriving.mixing import mix
from datasets_se.deriving.splitting import split
from datasets_se.deriving.transforms import Transform, transform
from datasets_se.errors import DataError
from datasets_se.examples import Example
from datasets_se.files.dataset import Dataset, load
from datasets_se.languages import language_of
from datasets_se.quality.auditing import Audit, audit, clean
from datasets_se.quality.fingerprints import leaked_ids
from datasets_se.quality.statistics import stats
from datasets_se.sources.availability import (
    Availability,
    check_source,
    source_fingerprint,
    split_sizes,
)
from datasets_se.sources.building import build
from datasets_se.sources.catalogue import catalogue
from datasets_se.sources.obtaining.mirrors import Mirror, read_mirrors
from datasets_se.sources.source import Download, Source

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Availability",
    "DataError",
    "Dataset",
    "Download",
    "Example",
    "Form",
    "Mirror",
    "Source",
    "Transform",
    "abstract",
    "apply_edit",
    "audit",
    "build",
    "catalogue",
    "check_source",
    "clean",
    "encode_edit",
    "form_of",
    "history_fingerprint",
    "language_of",
    "leaked_ids",
    "lex",
    "load",
    "mine",
    "mix",
    "read_mirrors",
    "regroup",
    "restore",
    "source_fingerprint",
    "split",
    "split_sizes",
    "stats",
    "tagged",
    "transform",
    "unlex",
    "with_tokens",
    "words",
]
