"""The compact tables that follow the answer of scoring and comparing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from se_cli.pipeline import Evaluation
from se_cli.pipeline.scoring import Measured
from se_cli.report.grid import Line, grid_table
from se_cli.report.ranking import Standing, ranking_table
from se_cli.report.table import Score, Table
from se_cli.wording import counted, left_out

_MOST_GROUPS = 10


def summary_table(results: Evaluation, notes: Sequence[str]) -> Table:
    main = next(iter(results.systems))
    standings = [
        *_standings(results.systems, main, is_baseline=False),
        *_standings(results.baselines, main, is_baseline=True),
    ]
    task = results.task.name.replace("-", " ").capitalize()
    title = f"{task}, {counted(len(results.references), 'example')}"
    return ranking_table(title, list(results.systems), standings, notes)


def _standings(
    by_metric: Mapping[str, Mapping[str, Measured]], main: str, *, is_baseline: bool
) -> Iterator[Standing]:
    for name in dict.fromkeys(name for own in by_metric.values() for name in own):
        scores = {
            metric: Score(own[name].value) for metric, own in by_metric.items() if name in own
        }
        if measured := by_metric[main].get(name):
            clean = None if measured.clean is None else Score(measured.clean)
            yield Standing(name, is_baseline, scores, measured.interval, measured.spread, clean)
        else:
            yield Standing(name, is_baseline, scores)


def slice_summaries(results: Evaluation, notes: Sequence[str]) -> Iterator[Table]:
    """For each field that was asked for, its groups by systems, in the main metric."""
    main = next(iter(results.systems))
    for number, by in enumerate(results.by, 1):
        systems, baselines = (
            {name: {part.name: part for part in each.slices(by)} for name, each in own.items()}
            for own in (results.systems[main], results.baselines[main])
        )
        groups = list(dict.fromkeys(name for parts in systems.values() for name in parts))
        lines = []
        for group in groups[:_MOST_GROUPS]:
            scores, trivial = (
                {n: Score(parts[group].value) for n, parts in own.items() if group in parts}
                for own in (systems, baselines)
            )
            strongest = max(trivial.items(), key=lambda each: each[1].value, default=None)
            sizes = [parts[group].n for parts in systems.values() if group in parts]
            fewest = f"{min(sizes):,} to " * (min(sizes) < max(sizes))  # where some are unjudged
            size = f"{fewest}{max(sizes):,}" if fewest else max(sizes)
            heading = f"{group} ({fewest}{counted(max(sizes), 'example')})"
            lines.append(Line({by: group, "Examples": size}, heading, scores, strongest))
        below = [*left_out(len(groups), _MOST_GROUPS, "largest groups"), *notes]
        yield replace(grid_table(f"{main} by {by}", lines, below), name=f"summary-by-{number}")
