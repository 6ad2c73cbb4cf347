"""Systems that other packages add: each is a function from its options to a System."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from models_se import without_secrets
from se_cli import plugins
from se_cli.errors import StudyError
from se_cli.files import value_hash
from se_cli.pipeline.systems.system import System

_GROUP = "t4se.systems"


def added_names() -> list[str]:
    return list(plugins.offered(_GROUP))


def added(use: str, options: Mapping[str, Any]) -> System:
    if use not in added_names():
        known = ", ".join(added_names()) or "none"
        raise StudyError(f"No installed package adds the system {use!r}. They add: {known}.")
    make = plugins.load(_GROUP, use)
    try:
        system = make(**options)
        json.dumps([system.identity, options])
    except (TypeError, ValueError, AttributeError) as error:
        raise StudyError(f"The system {use!r} cannot be made with its options: {error}") from error
    source = plugins.offered(_GROUP)[use].dist
    described = {"system": use, "options": dict(options), "version": source and source.version}
    # Both go into manifests and bundles, which users hand to others.
    identity = {**described, "identity": system.identity}
    shown = without_secrets(identity)
    if value_hash(shown) != value_hash(identity):
        # An option such as `sort_key` looks like a secret, and may yet decide the predictions.
        shown["hidden"] = value_hash(identity)[:12]
    made: System = replace(
        system, identity=shown, settings=without_secrets({**described, **system.settings})
    )
    return made
