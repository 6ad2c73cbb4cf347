"""Training, decoding and profiling of Transformers on software-engineering tasks.

Importing this package loads no torch; the functions that need it do.
"""

import lazy_loader

from models_se.version import __version__ as __version__

# __init__.pyi lists the public names. Each loads on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
