"""From an example, and the demonstrations chosen for it, to the messages of one request."""

import random
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice, zip_longest
from string import Template
from typing import Any

from models_se.errors import ModelError
from models_se.prompting import repair_format
from models_se.prompting.settings import ChatSettings

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Prompt:
    """A task's wording, with its demonstrations in the order in which they are used."""

    task: str
    wording: Mapping[str, str]
    language: str
    shots: int
    demonstrations: tuple[Row, ...]

    def code(self, example: Row) -> str:
        """The example's input as plain source, without the repair format's tags and escapes."""
        if self.task == "vulnerability-repair":
            return repair_format.without_tags(repair_format.read(example["input"])[1])
        return str(example["input"])

    def messages(self, example: Row) -> list[dict[str, str]]:
        # There is no system message, since several models' chat templates refuse one.
        messages = []
        for shown in self._shown_with(example):
            messages.append({"role": "user", "content": self._question(shown["input"])})
            messages.append({"role": "assistant", "content": self._answer(shown)})
        return [*messages, {"role": "user", "content": self._question(example["input"])}]

    def _shown_with(self, example: Row) -> list[Row]:
        # A copy of the example, under other spacing or tags too, would give its answer away.
        own = "".join(self.code(example).split())
        others = (row for row in self.demonstrations if "".join(self.code(row).split()) != own)
        shown = list(islice(others, self.shots))
        if len(shown) < self.shots:
            raise ModelError(
                f"Example {example['id']} needs {self.shots} demonstrations other than itself and "
                f"has {len(shown)}. Give more training examples, or ask for fewer shots."
            )
        return shown

    def _question(self, source: str) -> str:
        sentences, cwe = [self.wording["instruction"]], None
        if self.task == "vulnerability-repair":
            cwe, source = repair_format.read(source)
            if cwe:
                sentences.append(self.wording["weakness_note"])
            if repair_format.START_BUG in source:
                sentences.append(self.wording["location_note"])
        code = f"{self.language.capitalize()} code".lstrip()
        request = Template(" ".join(sentences)).safe_substitute(code=code, cwe=cwe or "")
        return f"{request}\n\n{self._fenced(source)}"

    def _answer(self, demonstration: Row) -> str:
        target = str(demonstration["target"])
        if self.wording["answer"] == "verdict":
            return "yes" if _is_defective(demonstration) else "no"
        if self.wording["answer"] == "summary":
            return target
        if self.task == "vulnerability-repair" and repair_format.is_tagged(demonstration["input"]):
            target = repair_format.unescape(target)
        return self._fenced(target)

    def _fenced(self, code: str) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        code = code.strip("\r\n")
        return f"{fence}{self.language}\n{code}\n{fence}"


def prompt_for(
    task: str, settings: ChatSettings, demonstrations: Iterable[Row], language: str | None
) -> Prompt:
    text = files("models_se.prompting").joinpath("prompts.toml").read_text(encoding="utf-8")
    tasks = tomllib.loads(text)
    if task == "code-search":
        raise ModelError(
            "A chat model cannot run code-search: each query ranks every function of the split, "
            "which takes embeddings. Train a model for that task instead."
        )
    if task not in tasks:
        raise ModelError(f"Unknown task {task!r}. A chat model can run {', '.join(tasks)}.")
    wording = tasks[task]
    if settings.instruction is not None:
        wording["instruction"] = settings.instruction
    rows = list(demonstrations) if settings.shots else []
    for row in rows:
        _check_demonstration(row)
    random.Random(settings.seed).shuffle(rows)
    if wording["answer"] == "verdict":
        rows = _alternating(rows)
    return Prompt(task, wording, (language or "").lower(), settings.shots, tuple(rows))


def _check_demonstration(row: Row) -> None:
    if not isinstance(row.get("input"), str) or row.get("target") is None:
        raise ModelError(f"Demonstration {row.get('id')} needs an input and a target.")
    if repair_format.START_EDIT in str(row["target"]):
        raise ModelError(
            f"The target of demonstration {row.get('id')} is an edit, and a chat model is asked "
            "for a whole function. Replace each target with its edit applied to the input "
            "(datasets_se.apply_edit), or use no shots."
        )


def _is_defective(row: Row) -> bool:
    if row["target"] not in (0, 1, "0", "1"):
        raise ModelError(f"The target of demonstration {row.get('id')} must be 0 or 1.")
    return bool(int(row["target"]))


def _alternating(rows: list[Row]) -> list[Row]:
    """Take the labels in turn, or a rare one would seldom be shown."""
    defective = [row for row in rows if _is_defective(row)]
    clean = [row for row in rows if not _is_defective(row)]
    return [row for pair in zip_longest(defective, clean) for row in pair if row is not None]
