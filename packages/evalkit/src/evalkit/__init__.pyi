from .errors import EvalError
from .execution.bench import execution_toolchains
from .execution.judging import Execution, execute
from .execution.marking import Marking, apply_marks, patches_to_mark, read_marks
from .execution.settings import ExecutionSettings
from .metrics.code.parsing import LANGUAGES
from .metrics.metric import Metric
from .metrics.table import check_metric, find_metric, metric_version
from .reading import read_predictions, read_references, stream_references
from .reading.released.layouts import read_released
from .records import Example, Prediction, place_unanswered
from .search import rank_vectors
from .statistics.comparisons import Comparison, adjust, compare
from .statistics.intervals import interval
from .statistics.scores import Score, score
from .statistics.significance import PairedTest, mcnemar, wilcoxon
from .statistics.slicing import Slice, slices
from .tasks import baseline_names, default_metrics
from .trivial.systems import baselines

__version__: str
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
