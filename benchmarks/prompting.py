"""Time a local instruction model against transformers: the prompted cases of models_se.py.

python benchmarks/prompting.py [--json] [--case NAME]... [--repeats N]
"""

import os
import sys
from pathlib import Path

CASES = ("prompted-repair", "prompted-repair-lookup", "prompted-repair-continuous")

if __name__ == "__main__":
    given = sys.argv[1:]
    chosen = any(argument.startswith("--case") for argument in given)
    cases = [] if chosen else [f"--case={name}" for name in CASES]
    script = Path(__file__).with_name("models_se.py")
    os.execv(sys.executable, [sys.executable, str(script), *cases, *given])
