import se_cli.errors

from .analysis.results import Outcome
from .bundle.reading import read_bundle
from .bundle.rerunning import rerun_tests
from .bundle.verifying import verify
from .bundle.writing import write_bundle
from .definition.loading import built_in, load_study
from .running.budget import measure_budget
from .running.compute import Compute
from .running.dry_run import forecast
from .running.run import run_study
from .store import Store

StudyError = se_cli.errors.StudyError  # lazy_loader takes no import from outside the package

__all__ = [
    "Compute",
    "Outcome",
    "Store",
    "StudyError",
    "built_in",
    "forecast",
    "load_study",
    "measure_budget",
    "read_bundle",
    "rerun_tests",
    "run_study",
    "verify",
    "write_bundle",
]
