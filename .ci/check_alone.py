"""Run in an environment that holds one library: it brings no torch, and its README works."""

import contextlib
import importlib.util
import re
import sys
import tempfile
from pathlib import Path

library = sys.argv[1]
others = {"survey", "datasets_se", "evalkit", "models_se", "se_cli", "torch"} - {library}
if brought := sorted(filter(importlib.util.find_spec, others)):
    sys.exit(f"{library} brings {', '.join(brought)}.")

readme = Path(__file__).resolve().parents[1] / "packages" / library / "README.md"
examples = re.findall(r"^```python\n(.*?)^```$", readme.read_text("utf-8"), re.M | re.S)
if not examples:
    sys.exit(f"{readme} has no example.")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    exec("\n".join(examples), {"__name__": "example"})
