"""Saying once what many seeds or systems warn of."""

import re
from collections.abc import Iterable, Sequence

from se_cli.wording import listed

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_NUMBERS = re.compile(rf"(?<![\w@.]){_NUMBER}(?: to {_NUMBER})?(?!\w)")
_QUOTED = re.compile(r"(?<!\w)'[^']*'")
_EXAMPLES = re.compile(
    r"(?:\. Left out)?: '[^']*'(?:(?:,| and) '[^']*')*(?: and [\d,]+( to [\d,]+)? more)?(?=\.)"
)


def merged(warnings: Iterable[str]) -> list[str]:
    """Warnings that differ only in their counts and examples become one, with the counts' range."""
    alike: dict[str, list[str]] = {}
    for warning in warnings:
        alike.setdefault(_pattern(warning), []).append(warning)
    return [_with_ranges(group) for group in alike.values()]


def attributed(warnings: Iterable[tuple[str, str]]) -> list[str]:
    """Each kind of warning once, after the names of all the systems that it concerns."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for name, warning in warnings:
        alike.setdefault(_pattern(warning), []).append((name, warning))
    return [
        f"{listed(dict.fromkeys(name for name, _ in own))}: {_with_ranges([w for _, w in own])}"
        for own in alike.values()
    ]


def without_examples(warning: str) -> str:
    return _EXAMPLES.sub("", warning)


def without_ranges(warning: str) -> str:
    """A warning on several runs spans their counts, and "1 to 6 of 20" reads as a riddle."""
    warning = _EXAMPLES.sub(lambda found: "" if found[1] else found[0], warning)
    return re.sub(r"(?<![\w.,@])[\d,.]+ to (?=[\d,.]+%? of )", "up to ", warning)


def _pattern(warning: str) -> str:
    return _NUMBERS.sub("#", _QUOTED.sub("''", warning))


def _with_ranges(warnings: Sequence[str]) -> str:
    columns = zip(*(_NUMBERS.findall(_QUOTED.sub("''", each)) for each in warnings), strict=True)

    def spanned(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0]
        given = {number for text in next(columns) for number in text.split(" to ")}
        numbers = sorted(given, key=lambda text: float(text.replace(",", "")))
        return numbers[0] if len(numbers) == 1 else f"{numbers[0]} to {numbers[-1]}"

    return re.sub(f"{_QUOTED.pattern}|{_NUMBERS.pattern}", spanned, warnings[0])
