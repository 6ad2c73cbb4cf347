"""The one way from examples to numbers, which every command and study takes.

examples -> system -> raw predictions -> task prepares -> metrics -> comparisons
"""

import lazy_loader

# __init__.pyi lists the public names. Each loads on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
