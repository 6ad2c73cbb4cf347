"""What a study's own question came to: its conditions, its slices, or its time and memory."""

from collections.abc import Iterator, Mapping, Sequence

from se_cli.report.claims import points, some_of
from se_cli.report.study.answer.phrases import Move, moving, setting, tested_on
from se_cli.report.study.tables.costs import costs
from se_cli.report.study.tables.slices import shown_parts, slice_title
from se_cli.report.study.view import TaskView
from se_cli.study.analysis.results import Test
from se_cli.wording import capitalized, counted, few, listed

_DIRECTIONS = {"a": "raises", "b": "lowers"}
_MOST_CHANGES = 2


def on_conditions(view: TaskView) -> Iterator[str]:
    """At most two statements: what changes the score, and what is not shown to."""
    moves: dict[Move, list[Test]] = {}
    for test in view.tests("conditions"):
        moves.setdefault(_move(view, test), []).append(test)
    changes = {move: tests for move, tests in moves.items() if any(t.winner for t in tests)}
    is_by_roles = all(map(view.is_by_roles, view.conditions))
    if len(changes) > _MOST_CHANGES and not is_by_roles:
        yield " ".join(_in_sum(view, changes))
    elif changes:
        yield " ".join(_in_full(view, move, tests) for move, tests in changes.items())
    unclear = [move for move in moves if move not in changes]
    groups = [[move] for move in unclear] if is_by_roles else [unclear]
    if unclear:
        yield " ".join(_no_evidence(view, {move: moves[move] for move in own}) for own in groups)


def _move(view: TaskView, test: Test) -> Move:
    after, before = (view.outcome.results.rows[place].condition for place in test.rows)
    return before, after


def _no_evidence(view: TaskView, moves: Mapping[Move, Sequence[Test]]) -> str:
    is_whole = all(len(tests) == len(view.systems) for tests in moves.values())
    whom = "" if is_whole else ", for the systems that ran both ways"
    cause = moving(view, list(moves), "any")
    claim = f"there is no evidence that {cause} changes {view.main_heading}{whom}."
    if others := [
        heading
        for label, heading in view.metrics.items()
        if any(t.winner and _move(view, t) in moves for t in view.tests("conditions", label))
    ]:
        claim += f" In {few(others)}, at least one system does change significantly."
    return capitalized(tested_on(view, list(moves)) + claim)


def _in_full(view: TaskView, move: Move, tests: Sequence[Test]) -> str:
    clauses: list[str] = []
    for winner, verb in _DIRECTIONS.items():
        if own := [test for test in tests if test.winner == winner]:
            names = [view.outcome.results.rows[test.rows[0]].model for test in own]
            clauses.append(
                f"{verb} {'it' if clauses else view.main_heading} for "
                f"{some_of(names, len(view.systems))} ({_by(view, own)})"
            )
    subject = tested_on(view, [move]) + moving(view, [move], "each")
    return f"{capitalized(subject)} significantly {listed(clauses)}."


def _in_sum(view: TaskView, changes: Mapping[Move, Sequence[Test]]) -> Iterator[str]:
    for winner, verb in _DIRECTIONS.items():
        won = {move: [t for t in tests if t.winner == winner] for move, tests in changes.items()}
        if won := {move: tests for move, tests in won.items() if tests}:
            is_all = all(len(tests) == len(view.systems) for tests in won.values())
            whom = some_of(view.systems, len(view.systems)) if is_all else "at least one system"
            size = _by(view, [test for tests in won.values() for test in tests])
            subject = capitalized(tested_on(view, list(won)) + moving(view, list(won), "each"))
            yield f"{subject} significantly {verb} {view.main_heading} for {whom} ({size})."


def _by(view: TaskView, tests: Sequence[Test]) -> str:
    shared = ", on the examples that both have a score for" * any(map(view.leaves_some_out, tests))
    return f"by {points(test.difference for test in tests)}{shared}"


def on_slices(view: TaskView) -> Iterator[str]:
    if not (by := view.asked_slices):
        return
    row = max(view.scored_models, key=lambda row: view.main(row).value)
    shown = sorted(shown_parts(row, by), key=lambda part: part.value)
    groups = len(shown)
    opening = f"By {slice_title(by)}"
    among = f"{groups} {'largest ' * (groups < len(row.slices[by]))}groups"
    if groups < 2:
        yield f"{opening}, the examples do not fall into different groups."
    elif round(shown[0].value, 2) == round(shown[-1].value, 2):
        yield f"{opening}, {row.model} scores {shown[0].value:.2f} in each of the {among}."
    else:
        low, high = (
            f'{part.value:.2f} on "{part.name}" ({counted(part.n, "example")})'
            for part in (shown[0], shown[-1])
        )
        yield (
            f"{opening}, {row.model} scores from {low} to {high} over the {among}. "
            "Differences between groups were not tested."
        )


def on_costs(view: TaskView) -> Iterator[str]:
    """Only the first condition, since times on unlike data do not compare the models."""
    if not (measured := list(costs(view))):
        return
    condition = measured[0].row.condition
    own = [cost for cost in measured if cost.row.condition == condition]
    opening = "As measured" + f" {setting(view, condition)}" * (len(view.conditions) > 1)
    times = {cost.row.model: round(cost.milliseconds, 2) for cost in own}
    sizes = {cost.row.model: round(cost.megabytes) for cost in own}
    time, size = min(times.values()), min(sizes.values())
    if len(own) == 1:
        yield f"{opening}, {own[0].row.model} takes {time:.2f} ms per example and {size:,} MB."
        return
    fastest = _least(times, "time", f"{time:.2f} ms per example")
    smallest = _least(sizes, "memory", f"{size:,} MB")
    yield f"{opening}, {fastest}, and {smallest}."


def _least(amounts: Mapping[str, float], what: str, amount: str) -> str:
    least = [name for name in amounts if amounts[name] == min(amounts.values())]
    if len(least) == len(amounts):
        return f"each system took {amount}"
    return f"{few(least)} took the least {what} ({amount})"
