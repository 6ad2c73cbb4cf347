"""A paper as one reviewer's decisions leave it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from survey.papers import LABELS, LISTS, Paper
from survey.reading.venues import known_venue
from survey.review.decisions import Decision

DEFERRED = "deferred"  # among a paper's close calls
BY_A_PERSON = "decided by a person"

Spellings = Mapping[str, str]
"""Each known name by its lower-case form."""


def opinion(paper: Paper, decisions: Iterable[Decision], spellings: Spellings) -> Paper:
    """Of two rows about one label, the later holds."""
    decided = paper
    for decision in decisions:
        cells, doubts = dict(decision.cells), dict(decided.close_calls)
        if "status" in cells:
            doubts.pop(DEFERRED, None)
        if cells.get("status") == DEFERRED:
            del cells["status"]
            cells.pop("reason", None)
            doubts[DEFERRED] = f"deferred by {decision.reviewer}"
            others = tuple(label for label in decided.decided if label not in ("status", "reason"))
            decided = replace(decided, status=paper.status, reason=paper.reason, decided=others)
        fields = {**decided.fields, **{n: _values(cell) for n, cell in decision.fields.items()}}
        filled = {name: values for name, values in fields.items() if values}
        decided = decide(replace(decided, close_calls=doubts, fields=filled), cells, spellings)
    return decided


def decide(paper: Paper, cells: Mapping[str, str], spellings: Spellings) -> Paper:
    changes: dict[str, Any] = dict(cells)
    for column in LISTS:
        if column in cells:
            changes[column] = _edit(getattr(paper, column), cells[column], spellings)
    labels = [column for column in changes if column != "note"]
    if year := cells.get("year"):
        changes |= {"year": int(year[:4]) if year[0].isdigit() else None, "year_estimated": False}
    if venue := cells.get("venue"):
        changes["venue"] = None if venue.lower() == "none" else known_venue(venue) or venue

    # A model has one role, and the status follows the models unless a person has set it.
    used = changes.get("models_used", paper.models_used)
    mentioned = changes.get("models_mentioned", paper.models_mentioned)
    if "models_used" not in cells:
        used = tuple(name for name in used if name not in mentioned)
    elif "models_mentioned" not in cells:
        # A proposed name that a person strikes out was no model.
        mentioned = (*mentioned, *(n for n in paper.models_used if n not in paper.proposed))
    changes["models_used"] = used
    changes["models_mentioned"] = tuple(name for name in mentioned if name not in used)
    changes["coincidences"] = tuple(n for n in paper.coincidences if n not in (*used, *mentioned))
    if "status" in cells:
        changes.setdefault("reason", BY_A_PERSON)
    elif used != paper.models_used and "status" not in paper.decided:
        if bool(used) != bool(paper.models_used):
            changes["status"] = "included" if used else "excluded"
            changes.setdefault("reason", "keywords only mentioned" if not used else "")
            labels.append("status")
        if changes.get("status", paper.status) == "included":
            changes["reason"] = cells.get("reason") or f"uses {', '.join(used)}"
    # A name stays a proposal only until a person has set its list.
    unread = (used * ("models_used" not in cells), paper.datasets * ("datasets" not in cells))
    changes["proposed"] = tuple(n for n in paper.proposed if any(n in names for names in unread))
    settled = set(labels)
    if "status" in changes:
        excluded = changes["status"] == "excluded"
        settled |= {label for label in paper.close_calls if excluded or label not in LABELS}
    return replace(
        paper,
        **changes,
        decided=tuple(dict.fromkeys([*paper.decided, *labels])),
        close_calls={
            label: why for label, why in paper.close_calls.items() if label not in settled
        },
    )


def _edit(current: Sequence[str], cell: str, spellings: Spellings) -> tuple[str, ...]:
    """`A; B` replaces a list, `add A; remove B` changes it, and `none` empties it."""
    edits = [
        re.fullmatch(r"(?:(add|remove) +|([+-]) *)?(.+)", item.strip(), re.IGNORECASE | re.DOTALL)
        for item in re.split(r"[;,\n]", cell.lstrip("'"))
    ]
    items = [((edit[1] or edit[2] or "").lower(), edit[3]) for edit in edits if edit]
    names = list(current) if items and items[0][0] else []
    adding = True
    for verb, written in items:
        adding = verb in ("add", "+") if verb else adding
        name = spellings.get(written.casefold(), written)
        names = [other for other in names if other != name]
        if adding and written.lower() != "none":
            names.append(name)
    return tuple(names)


def _values(cell: str) -> tuple[str, ...]:
    """Only semicolons part a field's values, since a comma may be a decimal one. 3.0 is 3."""
    values = (re.sub(r"^(\d+)[.,]0$", r"\1", value.strip()) for value in cell.split(";"))
    return tuple(dict.fromkeys(value for value in values if value.lower() not in ("", "none")))
