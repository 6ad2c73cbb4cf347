"""What is said of prompted models' samples and tokens, in any report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from models_se import Account, Demand, Prices
from se_cli.report.table import Table, Value

FAULTS = {
    "refused": "refused",
    "cut": "cut",
    "unreadable": "unreadable",
    "too_long": "too long",
    "failed": "failed",
}
_ALWAYS_NAMED = ("refused", "cut", "unreadable")


def faults_note(name: str, account: Account) -> str:
    counts = asdict(account)
    named = [
        f"{counts[k]:,} {word}" for k, word in FAULTS.items() if counts[k] or k in _ALWAYS_NAMED
    ]
    return f"Of the {account.samples:,} samples of {name}: {', '.join(named)}."


def cost_of(account: Account, prices: Prices | None) -> float | None:
    """None where it is not known. A sum that lacks some replies would mislead."""
    if prices is None or account.uncounted:
        return None
    return prices.cost(account.input_tokens, account.output_tokens)


def money(amount: float | None) -> str | None:
    if amount is None:
        return None
    return (
        f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.6f}".rstrip("0").ljust(4, "0")
    )


def demand_fields(demand: Demand) -> dict[str, Any]:
    return asdict(demand) | {"least_cost": demand.least_cost, "most_cost": demand.most_cost}


def demand_table(leading: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Table:
    """Each row has its `leading` keys, and those of `demand_fields` that are known."""
    headings = {key: key.capitalize() for key in leading} | {
        "requests": "New requests",
        "stored": "Stored",
        "input_tokens": "Input tokens",
        "most_output_tokens": "Most output tokens",
    }
    lines: list[list[Value]] = [[row.get(key) for key in headings] for row in rows]
    columns, notes = list(headings.values()), []
    if priced := [row for row in rows if row.get("prices")]:
        columns += ["Least cost", "Most cost"]
        for line, row in zip(lines, rows, strict=True):
            line += [money(row.get("least_cost")), money(row.get("most_cost"))]
        least, most = ([row[key] for row in priced] for key in ("least_cost", "most_cost"))
        top = "no limit" if None in most else money(sum(most))
        notes.append(f"The rows with prices cost from {money(sum(least))} to {top}.")
    notes.append("The most is reached if every reply runs to max_tokens.")
    if any(row.get("is_estimate") for row in rows):
        notes.append("With no tokenizer at hand, input tokens are estimated at 3 bytes each.")
    if any("input_tokens" not in row for row in rows):
        notes.append("Tokens are unknown until the data is downloaded, which --measure does.")
    return Table("requests", "To ask", columns, lines, notes)
