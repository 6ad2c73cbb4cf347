"""Plan, run and verify studies, from the command line or from a notebook."""

import lazy_loader

from se_cli.errors import StudyError as StudyError

# __init__.pyi lists the public names. Each loads on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["StudyError"]
