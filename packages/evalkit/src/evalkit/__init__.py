"""Metrics, paired comparisons and trivial baselines for models of code."""

from evalkit.errors import EvalError
from evalkit.execution.bench import execution_toolchains
from evalkit.execution.judging import Execution, execute
from evalkit.execution.marking import Marking, apply_marks, patches_to_mark, read_marks
from evalkit.execution.settings import ExecutionSettings
from evalkit.metrics.code.parsing import LANGUAGES
from evalkit.metrics.metric import Metric
from evalkit.metrics.table import check_metric, find_metric, metric_version
from evalkit.reading import read_predictions, read_references, stream_references
from evalkit.reading.released.layouts import read_released
from evalkit.records import Example, Prediction, place_unanswered
from evalkit.search import rank_vectors
from evalkit.statistics.comparisons import Comparison, adjust, compare
from evalkit.statistics.intervals import interval
from evalkit.statistics.scores import Score, score
from evalkit.statistics.significance import PairedTest, mcnemar, wilcoxon
from evalkit.statistics.slicing import Slice, slices
from evalkit.tasks import baseline_names, default_metrics
from evalkit.trivial.systems import baselines

__version__ = "0.1.0"

__all__ = [
    "LANGUAGES",
    "Comparison",
    "EvalError",
    "Example",
    "Execution",
    "ExecutionSettings",
    "Marking",
    "Metric",
    "PairedTest",
    "Prediction",
    "Score",
    "Slice",
    "adjust",
    "apply_marks",
    "baseline_names",
    "baselines",
    "check_metric",
    "compare",
    "default_metrics",
    "execute",
    "execution_toolchains",
    "find_metric",
    "interval",
    "mcnemar",
    "metric_version",
    "patches_to_mark",
    "place_unanswered",
    "rank_vectors",
    "read_marks",
    "read_predictions",
    "read_references",
    "read_released",
    "score",
    "slices",
    "stream_references",
    "wilcoxon",
]
