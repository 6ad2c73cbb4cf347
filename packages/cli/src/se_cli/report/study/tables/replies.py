"""A study's samples, tokens and their price. They are counted in the files that were scored."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

from models_se import Account, Prices, account_of
from se_cli.pipeline.predicting import read_rows
from se_cli.report.replies import FAULTS, cost_of, faults_note, money
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Table, Traced, Value, table_of
from se_cli.study.analysis.evidence import CellEvidence
from se_cli.study.analysis.results import Row

_MAY_HOLD_REPLIES = ("chat", "embedding", "outside")


@dataclass(frozen=True)
class Spent:
    row: Row
    account: Account
    prices: Prices | None

    @property
    def cost(self) -> float | None:
        return cost_of(self.account, self.prices)


def cell_fields(cell: CellEvidence, root: Path) -> dict[str, Any] | None:
    account = _account(cell, root)
    return asdict(account) | {"cost": cost_of(account, _prices(cell))} if account else None


def spent_in(view: TaskView) -> list[Spent]:
    found = []
    for row in view.scored_models:
        cells = [view.outcome.evidence.cells[place] for place in row.cells]
        if accounts := [each for cell in cells if (each := _account(cell, view.outcome.root))]:
            found.append(Spent(row, _total(accounts), _prices(cells[0])))
    return found


def notes_on_samples(view: TaskView, spent: Sequence[Spent]) -> list[str]:
    return [faults_note(view.full_name(s.row), s.account) for s in spent if s.account.samples]


def note_on_all_samples(spent: Sequence[Spent]) -> list[str]:
    total = _total([each.account for each in spent])
    return [faults_note("the prompted models", total)] if total.samples else []


def sample_table(view: TaskView, spent: Sequence[Spent]) -> Table:
    lines: list[list[Value]] = [
        [*view.leading(s.row), s.account.samples, *(getattr(s.account, name) for name in FAULTS)]
        for s in spent
        if s.account.samples
    ]
    is_search = view.outcome.evidence.task(view.task).kind == "ranking"
    effect = "leaves the first order as it was" if is_search else "counts as wrong"
    return Table(
        f"{view.task}-samples",
        f"{view.title}: what became of the samples",
        [*view.leading(), "Samples", *(word.capitalize() for word in FAULTS.values())],
        lines,
        [f"A sample with no answer {effect}. One that was cut is scored as far as it got."],
    )


def token_table(view: TaskView, spent: Sequence[Spent]) -> Table:
    """Models that take no tokens stand here too, for their scores."""
    counted = [s for s in spent if s.account.input_tokens or s.prices]
    is_priced = any(s.prices for s in counted)
    columns = [view.main_heading, "Input tokens", "Output tokens", "Reasoning tokens"]
    columns += ["Cost", "Per 1,000 examples"] * is_priced
    lines = []
    for row in view.scored_models if counted else ():
        values: list[Cell] = [Traced(view.main(row).value, view.source(row))]
        if own := next((s for s in counted if s.row is row), None):
            tokens = own.account
            values += [tokens.input_tokens, tokens.output_tokens, tokens.reasoning_tokens]
            each = own.cost and 1000 * own.cost / (row.n * row.seeds)
            values += [money(own.cost), money(each)] * is_priced
        lines.append([*view.leading(row), *values, *[None] * (len(columns) - len(values))])
    notes = ["Output tokens include reasoning, which is shown where the server reports it."]
    if is_priced:
        notes.append("Cost is these tokens at the study's prices, whichever run paid for them.")
    if any("retriever" in view.cell(s.row).settings.get("chat", ()) for s in counted):
        notes.append("A reranker's row leaves out the tokens of its retriever.")
    notes += [
        f"The server gave no token counts for {s.account.uncounted:,} replies of "
        f"{view.full_name(s.row)}, so its tokens are too low and its cost is unknown."
        for s in counted
        if s.account.uncounted
    ]
    title = f"{view.title}: tokens{' and cost' * is_priced}"
    return table_of(f"{view.task}-tokens", title, [*view.leading(), *columns], lines, notes)


def _account(cell: CellEvidence, root: Path) -> Account | None:
    if cell.kind not in _MAY_HOLD_REPLIES or not cell.predictions:
        return None
    file = root / cell.predictions
    account = account_of(read_rows(file) if file.is_file() else ())
    if account == Account():  # joining hunks keeps only the values
        stored = (cell.provenance.get("predictions") or {}).get("result", {}).get("replies", {})
        account = Account(**{name: stored.get(name, 0) for name in asdict(account)})
    return None if account == Account() else account


def _prices(cell: CellEvidence) -> Prices | None:
    prices = cell.settings.get("prices")
    return Prices(prices["input"], prices["output"]) if prices else None


def _total(accounts: Sequence[Account]) -> Account:
    return Account(*map(sum, zip(*map(astuple, accounts), strict=True)))
