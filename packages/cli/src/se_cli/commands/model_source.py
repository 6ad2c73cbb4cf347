"""`se model predict` on one file: a summary, a verdict, search results, or a fix as a diff."""

import difflib
import io
import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

import datasets_se
from datasets_se import tagged, with_tokens, words
from se_cli.commands.model_predicting import Rows, System
from se_cli.commands.terminal import print_json, progress, say, warn
from se_cli.errors import StudyError

_MOST_BYTES = 1_000_000
_SUFFIXES = {".py": "python", ".java": "java", ".c": "c", ".h": "c"}
_REPAIR, _SEARCH = "vulnerability-repair", "code-search"


@dataclass(frozen=True)
class Question:
    source: str  # a path, or -
    lines: Sequence[int]
    cwe: str | None
    top: int


@dataclass(frozen=True)
class _Code:
    name: str
    text: str
    language: str
    input: str  # in the model's form
    names: Mapping[str, str]  # behind the placeholders, if the form is abstract


def answer(system: System, question: Question, pool: Rows, *, as_json: bool) -> None:
    if system.task == _SEARCH and not pool:
        raise StudyError("A search needs code to search in. Give --data.")
    code = _prepared(system, question)
    with progress() as report:
        # No candidate has an empty id, so none is taken for this query's answer.
        (prediction,) = system.predict([{"id": "", "input": code.input}], pool, report)
    if prediction.get("truncated"):
        warn(f"The model read only the first {system.settings['source_length']} tokens.")
    outputs = prediction["outputs"]
    if system.task in ("bug-fixing", _REPAIR):
        outputs = _fixes(system, code, outputs)
    outputs = outputs[: question.top]
    if as_json:
        print_json({"task": system.task, "input": code.input, "outputs": outputs})
    elif not outputs:
        say("The model gave no answer that can be used.")
    else:
        for output in outputs:
            _show(system.task, output)


def language_of(source: str) -> str | None:
    return _SUFFIXES.get(Path(source).suffix.lower())


def _read(source: str) -> str:
    if source == "-":
        content = sys.stdin.buffer.read(_MOST_BYTES + 1)
    elif Path(source).is_dir():
        raise StudyError(f"{source} is a folder. For a dataset, give --data and --out.")
    else:
        with Path(source).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    name = "Standard input" if source == "-" else source
    if len(content) > _MOST_BYTES:
        raise StudyError(f"{name} is over 1 MB. Give one function.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise StudyError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    if not text.strip():
        raise StudyError(f"{name} is empty.")
    return re.sub(r"\r\n?", "\n", text)


def _prepared(system: System, question: Question) -> _Code:
    text, form = _read(question.source), system.form
    name = "stdin" if question.source == "-" else question.source
    language = system.language or language_of(name) or "c"
    given, names = text.strip(), dict[str, str]()
    if system.task == _SEARCH:
        return _Code(name, text, language, given, names)
    if system.task == _REPAIR:
        given = tagged(text, language, _marked(question, text), _cwe(question))
    elif form.words:
        given = words(text)
    elif form.tokens:
        given = " ".join(datasets_se.lex(text, language))
    if form.abstract:
        (given,), names = datasets_se.abstract([given], language, tagged=system.task == _REPAIR)
    return _Code(name, text, language, given, names)


def _marked(question: Question, text: str) -> Sequence[int]:
    count = text.rstrip().count("\n") + 1
    if wrong := [line for line in question.lines if not 1 <= line <= count]:
        raise StudyError(f"There is no line {wrong[0]}: the source has {count}.")
    if not question.lines:
        warn("No line is marked as vulnerable. Repair models expect that: give --line.")
    return question.lines


def _cwe(question: Question) -> str:
    number = re.fullmatch(r"(?i)(?:CWE)?[- ]?(\d+)", (question.cwe or "000").strip())
    return f"CWE-{number[1]}" if number else str(question.cwe)


def _fixes(system: System, code: _Code, outputs: Rows) -> list[dict[str, Any]]:
    """The different changes that the outputs make. Those that change nothing are left out."""
    fixes: dict[str, dict[str, Any]] = {}
    for output in outputs:
        fixed = output["value"]
        if system.writes_edits:
            fixed = next(iter(datasets_se.apply_edit(code.input, fixed, limit=1)), None)
            if fixed is None:
                continue
        if code.names:
            fixed = datasets_se.restore(
                fixed, code.names, code.language, tagged=system.writes_edits
            )
        if system.writes_edits or system.form.tokens:
            fixed = datasets_se.unlex(fixed)
        if "\n" not in fixed.strip() or system.writes_edits or system.form.tokens:
            fixed = with_tokens(code.text, fixed, code.language)
        else:  # the model never saw the space around the code
            fixed = code.text.replace(code.text.strip(), fixed.strip(), 1)
        if fixed.strip() != code.text.strip():
            fixes.setdefault(fixed, {**output, "fixed": fixed, "diff": _diff(code, fixed)})
    return list(fixes.values())


def _diff(code: _Code, fixed: str) -> str:
    old, new = (io.StringIO(text).readlines() for text in (code.text, fixed))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(old, new, code.name, code.name)
    )


def _show(task: str, output: Mapping[str, Any]) -> None:
    value, score = output["value"], output.get("score")
    if "diff" in output:
        # Spacing matters in a diff, so only what could steer the terminal is taken out.
        typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", output["diff"]), nl=False)
    elif task == "bug-detection":
        sure = "" if score is None else f" (probability {math.exp(score):.2f})"
        say(("buggy" if value else "not buggy") + sure)
    else:
        say(f"{score:.2f} {value}" if task == _SEARCH else value)
