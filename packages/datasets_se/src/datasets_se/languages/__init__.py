"""One record for each programming language. All other code asks these, never a language's name."""

from pathlib import PurePath

from datasets_se.examples import one_of
from datasets_se.languages.c import C
from datasets_se.languages.java import JAVA
from datasets_se.languages.language import Language
from datasets_se.languages.python import PYTHON

LANGUAGES = {language.name: language for language in (C, JAVA, PYTHON)}


def language_named(name: str) -> Language:
    return LANGUAGES[one_of(name, LANGUAGES, "language")]


def language_of(path: PurePath | str) -> str | None:
    """The language that a file's ending stands for, or None if it is none of ours."""
    suffix = PurePath(path).suffix.lower()
    return next((each.name for each in LANGUAGES.values() if suffix in each.suffixes), None)


def is_indented(name: str) -> bool:
    """Whether indentation has a meaning. A language with no record is taken to give it none."""
    return name in LANGUAGES and LANGUAGES[name].is_indented
