"""Plain sentences about a study, each computed from its corrected tests."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from se_cli.pipeline.cutoffs import shared_name
from se_cli.study.analysis.condition_names import condition_names
from se_cli.study.analysis.evidence import CellEvidence
from se_cli.study.analysis.labelling import labelled
from se_cli.study.analysis.results import Finding, Row, Test
from se_cli.wording import listed

UNLIKE_WIDTHS = "The systems gave unlike numbers of candidates, which favours those with more."

_AFTER_HOLM = " (lost only to Holm's correction)"


def findings(
    rows: Sequence[Row], tests: Sequence[Test], cells: Sequence[CellEvidence]
) -> list[Finding]:
    found = []
    for task in dict.fromkeys(row.task for row in rows):
        names = condition_names(cell for cell in cells if cell.task == task)
        named = [
            row.model_copy(update={"condition": names[row.condition]}) if row.task == task else row
            for row in rows
        ]
        own = [test for test in tests if test.task == task]
        texts = [
            *_on_conditions(named, own),
            *_on_models(named, own),
            *_on_baselines(named, own),
            *_on_leaks([row for row in named if row.task == task]),
        ]
        found += [Finding(task=task, text=text) for text in dict.fromkeys(texts)]
    return found


def _is_lost(test: Test) -> bool:
    return test.as_comparison().lost_to_correction


def _groups(tests: Iterable[Test], key: Callable[[Test], Hashable]) -> Iterable[list[Test]]:
    groups: dict[Hashable, list[Test]] = {}
    for test in tests:
        groups.setdefault(key(test), []).append(test)
    return groups.values()


def _clauses(outcomes: Sequence[tuple[str, Test]], higher: str, lower: str, same: str) -> str:
    """Sort names by what their test found. Each pattern has a {} for a list of names."""
    clauses = []
    for winner, pattern in (("a", higher), ("b", lower)):
        if names := [
            f"{n} (by {abs(t.difference):.2f})" for n, t in outcomes if t.winner == winner
        ]:
            clauses.append(pattern.format(listed(names)))
    undecided = [(name, test) for name, test in outcomes if test.winner is None]
    if names := [name + _AFTER_HOLM * _is_lost(test) for name, test in undecided]:
        clauses.append(same.format(listed(names)))
    return "; ".join(clauses)


def _on_conditions(rows: Sequence[Row], tests: Sequence[Test]) -> Iterator[str]:
    main = (test for test in tests if test.question == "conditions" and test.is_main)
    for group in _groups(main, lambda test: rows[test.rows[0]].condition):
        a, b = (rows[i].condition for i in group[0].rows)
        outcomes = [(rows[test.rows[0]].model, test) for test in group]
        clauses = _clauses(
            outcomes, "higher for {}", "lower for {}", "no evidence of a difference for {}"
        )
        yield f'"{a}" against "{b}", in {group[0].metric}: {clauses}.'


def _on_models(rows: Sequence[Row], tests: Sequence[Test]) -> Iterator[str]:
    main = (test for test in tests if test.question == "models" and test.is_main)
    for group in _groups(main, lambda test: rows[test.rows[0]].condition):
        places = dict.fromkeys(place for test in group for place in test.rows)
        values = {place: next(iter(rows[place].measures.values())).value for place in places}
        best = max(values, key=values.__getitem__)
        condition, metric = rows[best].condition, group[0].metric
        if not any(test.winner for test in group):
            lost = sum(map(_is_lost, group))
            holm = f", though {lost} of {len(group)} pairs differ before Holm's correction" * bool(
                lost
            )
            yield (
                f'In "{condition}", no evidence of a difference in {metric} between the '
                f"models{holm}."
            )
            continue
        outcomes = [
            (rows[other].model, _seen_from(best, test))
            for test in group
            if best in test.rows
            for other in set(test.rows) - {best}
        ]
        clauses = _clauses(
            outcomes,
            "it beats {}",
            "on shared examples it loses to {}",
            "no evidence of a difference from {}",
        )
        widths = {next(iter(rows[place].measures.values())).metric for place in places}
        caveat = f" {UNLIKE_WIDTHS}" * (len(widths) > 1)
        yield f'In "{condition}", {rows[best].model} has the highest {metric}: {clauses}.{caveat}'


def _seen_from(place: int, test: Test) -> Test:
    """The test with the row at this place as its side a."""
    if not test.winner:
        return test
    return test.model_copy(update={"winner": "ab"[test.rows[test.winner == "b"] != place]})


def _on_baselines(rows: Sequence[Row], tests: Sequence[Test]) -> Iterator[str]:
    groups: dict[tuple[str, int, str], list[Test]] = {}
    for label, test in labelled(rows, (t for t in tests if t.question == "baselines")):
        groups.setdefault((rows[test.rows[0]].condition, test.rows[1], label), []).append(test)
    for (condition, place, label), group in groups.items():
        if group[0].is_main or any(test.winner == "b" for test in group):
            metric = shared_name((test.metric for test in group), label)
            outcomes = [(rows[test.rows[0]].model, test) for test in group]
            clauses = _clauses(
                outcomes, "it loses to {}", "it beats {}", "no evidence of a difference from {}"
            )
            yield (
                f'In "{condition}", the strongest baseline in {metric} is '
                f'"{rows[place].model}": {clauses}.'
            )


def _on_leaks(rows: Sequence[Row]) -> Iterator[str]:
    # Each test set has its baselines once.
    for row in {row.condition: row for row in rows if row.is_baseline and row.leaked}.values():
        yield (
            f'{row.leaked} of the {row.n} test examples of "{row.condition}" also occur in '
            "training data" + ("; the clean scores leave them out." if row.leaked < row.n else ".")
        )
