"""Small parts of sentences."""

from collections.abc import Iterable, Sequence


def listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def few(items: Sequence[str], word: str = "and", most: int = 3) -> str:
    """A list that stays short, such as "a, b and 5 more"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return listed(items, word)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the names in a text alone."""
    return text[:1].upper() + text[1:]


def left_out(total: int, most: int, what: str) -> list[str]:
    """The note of a table that shows only the `most` of something, if it leaves any out."""
    return [f"These are the {most} {what}, of {total:,}."] * (total > most)
