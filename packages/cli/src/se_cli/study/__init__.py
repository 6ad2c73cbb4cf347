"""Plan, run and verify studies, from the command line or from a notebook."""

from se_cli.errors import StudyError
from se_cli.study.analysis.results import Outcome
from se_cli.study.bundle.reading import read_bundle
from se_cli.study.bundle.rerunning import rerun_tests
from se_cli.study.bundle.verifying import verify
from se_cli.study.bundle.writing import write_bundle
from se_cli.study.definition.loading import built_in, load_study
from se_cli.study.running.budget import measure_budget
from se_cli.study.running.compute import Compute
from se_cli.study.running.dry_run import forecast
from se_cli.study.running.run import run_study
from se_cli.study.store import Store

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
