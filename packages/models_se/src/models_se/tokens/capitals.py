"""Writing a capitalised word as a mark and the word in small letters, and reading that back.

"Close" and "close" are then one token, so a summary can begin with a word copied from the code.
"""

import re

_MARK = "\x0e"  # "shift out", one byte that texts hardly hold; where they do, it is doubled
_TO_MARK = re.compile(f"{_MARK}| [A-Z](?![A-Z])")
_MARKED = re.compile(f"{_MARK}({_MARK}| [a-z])?")


def marked(text: str) -> str:
    return _TO_MARK.sub(lambda found: _MARK + found[0].lower(), text)


def restored(text: str) -> str:
    """A model may write a mark where it means nothing, and that one is dropped."""
    return _MARKED.sub(lambda found: (found[1] or "").upper(), text)
