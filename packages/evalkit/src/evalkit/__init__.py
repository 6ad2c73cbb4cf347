"""Metrics, paired comparisons and trivial baselines for models of code."""

from evalkit.errors import EvalError
from evalkit.metrics import check_metric, default_metrics
from evalkit.reading import read_predictions, read_references, stream_references
from evalkit.records import Example, Prediction
from evalkit.scores import Score, score
from evalkit.search import rank_vectors
from evalkit.statistics.comparisons import Comparison, adjust, compare
from evalkit.statistics.significance import PairedTest, mcnemar, wilcoxon
from evalkit.statistics.slicing import Slice, slices
from evalkit.trivial import baselines

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "EvalError",
    "Example",
    "PairedTest",
    "Prediction",
    "Score",
    "Slice",
    "adjust",
    "baselines",
    "check_metric",
    "compare",
    "default_metrics",
    "mcnemar",
    "rank_vectors",
    "read_predictions",
    "read_references",
    "score",
    "slices",
    "stream_references",
    "wilcoxon",
]
