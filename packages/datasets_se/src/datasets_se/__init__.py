"""Software-engineering datasets: building, mining, transforms and a leakage audit."""

from datasets_se.building import build
from datasets_se.code.abstraction import abstract, restore
from datasets_se.code.edits import apply_edit, encode_edit
from datasets_se.code.lexing import lex, unlex
from datasets_se.dataset import Dataset, load
from datasets_se.errors import DataError
from datasets_se.examples import Example
from datasets_se.hunks import regroup
from datasets_se.mining import mine
from datasets_se.mixing import mix
from datasets_se.quality.auditing import Audit, audit, clean
from datasets_se.quality.fingerprints import leaked_ids
from datasets_se.quality.statistics import stats
from datasets_se.sources.availability import (
    Availability,
    check_source,
    source_fingerprint,
    split_sizes,
)
from datasets_se.sources.catalogue import Source, catalogue
from datasets_se.sources.mirrors import Mirror, read_mirrors
from datasets_se.splitting import split
from datasets_se.transforms import Transform, transform

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Availability",
    "DataError",
    "Dataset",
    "Example",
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
    "transform",
    "unlex",
]
