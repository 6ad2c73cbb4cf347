"""The public interface as plain data, and the ways in which one can break an earlier one.

At a release, `python tests/interface/description.py > tests/interface/VERSION.json` records it.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import sys
import typing
from inspect import Parameter

import typer

MODULES = ("survey", "datasets_se", "models_se", "evalkit", "se_cli.study")


def describe():
    from se_cli.commands import app

    names = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            names |= describe_name(f"{module.__name__}.{name}", getattr(module, name))
    return {"names": names, "commands": describe_commands("se", typer.main.get_command(app))}


def describe_name(name, value):
    """A name and its members: each with its parameters if it is called, or else with None."""
    if typing.is_typeddict(value):
        return dict.fromkeys([name, *(f"{name}[{key}]" for key in value.__annotations__)])
    if not inspect.isclass(value):
        return {name: parameters(value) if callable(value) else None}
    if issubclass(value, BaseException):
        return dict.fromkeys([name, *(f"{name}({base.__name__})" for base in value.__mro__[1:-2])])
    found = {name: parameters(value)}
    fields = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for member in sorted({*fields, *dir(value)} - set(dir(object))):
        if not member.startswith("_") or member in ("__iter__", "__len__", "__getitem__"):
            method = None if member in fields else getattr(value, member)
            found[f"{name}.{member}"] = parameters(method) if callable(method) else None
    return found


def parameters(function):
    """As in a definition, with `=` for any default: "a, b=, *, c=, **options"."""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=0", "=")[1:-1]


def describe_commands(name, command):
    """Each command's flags, and its arguments by position, with what a caller may rely on."""
    inputs, position = {}, 0
    for each in command.params:
        traits = ["optional"] * (not each.required)
        traits += ["repeatable"] * (each.multiple or each.nargs == -1)
        annotation = inspect.signature(command.callback).parameters[each.name].annotation
        traits += [f"choice {choice}" for choice in _choices(annotation)]
        if each.param_type_name == "argument":
            position += 1
            inputs[f"argument {position}"] = traits
        else:
            traits.append("switch" if each.is_flag or each.count else "takes a value")
            inputs |= dict.fromkeys([*each.opts, *each.secondary_opts], traits)
    found = {name: {flag: ", ".join(traits) for flag, traits in inputs.items()}}
    for inner, subcommand in getattr(command, "commands", {}).items():
        found |= describe_commands(f"{name} {inner}", subcommand)
    return found


def _choices(annotation):
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    inner = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return list(inner)
    return [choice for each in inner for choice in _choices(each)]


def breaks(old, new):
    """What a program written against `old` could meet in `new`, in words."""
    for name, before in old["names"].items():
        if name not in new["names"]:
            yield f"{name} is gone"
        elif not _takes_every_call(before, new["names"][name]):
            yield f"{name}({before}) is now ({new['names'][name]})"
    for command, before in old["commands"].items():
        if command in new["commands"]:
            yield from (f"{command}: {x}" for x in _flag_breaks(before, new["commands"][command]))
        else:
            yield f"{command} is gone"


def _flag_breaks(old, new):
    for flag, traits in old.items():
        if flag not in new:
            yield f"{flag} is gone"
            continue
        lost = set(traits.split(", ")) - {"", *new[flag].split(", ")}
        if "choice" not in new[flag]:  # it takes any word now
            lost = {trait for trait in lost if not trait.startswith("choice")}
        yield from (f"{flag} has lost: {trait}" for trait in sorted(lost))
    yield from (f"{flag} is required" for flag in new.keys() - old if "optional" not in new[flag])


def _takes_every_call(old, new):
    if old is None or new is None:
        return old == new
    before, now = (inspect.signature(eval(f"lambda {p.replace('=', '=0')}: 0")) for p in (old, new))
    old_ones, new_ones = list(before.parameters.values()), list(now.parameters.values())
    for place, each in enumerate(old_ones):
        if each.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            kept = any(other.kind == each.kind for other in new_ones)
        elif each.kind == Parameter.KEYWORD_ONLY:
            kept = each.name in now.parameters
        else:
            kept = [(p.name, p.kind) for p in new_ones[place : place + 1]] == [
                (each.name, each.kind)
            ]
        if not kept:
            return False
    return _required(new_ones) <= _required(old_ones)


def _required(all_ones):
    starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {p.name for p in all_ones if p.default is p.empty and p.kind not in starred}


if __name__ == "__main__":
    sys.stdout.write(json.dumps(describe(), indent=1) + "\n")
