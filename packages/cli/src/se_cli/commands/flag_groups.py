"""Flags that several commands share are declared once, as the fields of a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, in place of that parameter."""

    @functools.wraps(command)
    def wrapper(**flags: Any) -> None:
        _call(command, flags)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in _flags(command)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _flags(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for each in inspect.signature(function).parameters.values():
        yield from _flags(each.annotation) if _is_group(each) else [each]


def _call(function: Callable[..., Any], flags: Mapping[str, Any]) -> Any:
    parameters = inspect.signature(function).parameters.values()
    return function(
        **{
            p.name: _call(p.annotation, flags) if _is_group(p) else flags[p.name]
            for p in parameters
        }
    )


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)
