"""What changes how a task's other sentences read."""

from collections.abc import Iterator, Sequence

from se_cli.report import claims
from se_cli.report.study.answer.phrases import setting
from se_cli.report.study.view import TaskView
from se_cli.study.analysis.findings import UNLIKE_WIDTHS
from se_cli.study.analysis.results import Row
from se_cli.wording import capitalized, few

# A smaller overlap that moves no score by a point, and keeps the leader, is a note of the table.
_NOTABLE_SHARE = 0.05
_NOTABLE_POINTS = 1.0


def caveats(view: TaskView) -> Iterator[str]:
    contests = [view.models_in(condition) for condition in view.conditions]
    if any(len({view.main(row).metric for row in models}) > 1 for models in contests):
        yield UNLIKE_WIDTHS
    evidence = view.outcome.evidence
    if larger := [
        r.model for r in view.scored_models if evidence.ranks_a_larger_pool(view.cell(r), r.n)
    ]:
        yield f"The scores do not compare fairly: {few(larger)} ranked a larger pool than the rest."
    if leak := on_leakage(view):
        yield leak
    if failed := [row for row in view.rows if not row.measures]:
        names = list(dict.fromkeys(row.model for row in failed))
        conditions = list(dict.fromkeys(row.condition for row in failed))
        where = ""
        if len(view.conditions) > 1:
            several = f" in {len(conditions)} of the {len(view.conditions)} conditions"
            where = several if len(conditions) > 1 else f" {setting(view, conditions[0])}"
        yield f"Left out, as a run failed{where}: {few(names)}."


def on_leakage(view: TaskView) -> str | None:
    """For the condition whose test set overlaps most with training data, where it matters."""
    contests = [models for c in view.conditions if (models := view.models_in(c))]
    notable = [models for models in contests if _is_notable(view, models)]
    if not notable:
        return None
    models = max(notable, key=lambda models: models[0].leaked / models[0].n)
    best = max(models, key=lambda row: view.main(row).value)
    clean = _clean(view, models) if any(view.main(row).value for row in models) else {}
    where = f"{setting(view, best.condition)}, " * (len(view.conditions) > 1)
    return capitalized(where + claims.on_leakage(best.leaked, best.n, best.model, clean))


def _clean(view: TaskView, models: Sequence[Row]) -> dict[str, float]:
    scores = {row.model: view.main(row).clean for row in models}
    return {name: round(score, 2) for name, score in scores.items() if score is not None}


def _is_notable(view: TaskView, models: Sequence[Row]) -> bool:
    best, clean = max(models, key=lambda row: view.main(row).value), _clean(view, models)
    if best.leaked >= _NOTABLE_SHARE * best.n:
        return True
    shifts = [abs(view.main(r).value - clean[r.model]) for r in models if r.model in clean]
    return best.model in clean and (
        max(shifts) >= _NOTABLE_POINTS or clean[best.model] < max(clean.values())
    )
