"""The few sentences with which scoring and comparing answer."""

from collections.abc import Sequence

import evalkit
from evalkit import Comparison
from se_cli.pipeline import Evaluation
from se_cli.report.claims import (
    EASY_FOR_BASELINES,
    NEED_VERDICTS,
    Challenge,
    Contest,
    contest_of,
    is_disputed,
    on_a_baseline,
    on_leakage,
    on_other_metrics,
    on_the_lead,
    with_other_win,
)
from se_cli.wording import capitalized, counted


def answer(results: Evaluation, comparisons: Sequence[Comparison] = ()) -> list[str]:
    main, *others = (_contest(results, metric, comparisons) for metric in results.systems)
    scored = {frozenset(each.runs[0].ids) for each in results.systems[main.metric].values()}
    is_shared, size = len(scored) == 1, max(map(len, scored))
    examples = counted(size, "judged example" if size < len(results.references) else "example")
    lead = f"On {examples if is_shared else 'their own judged examples'}, {on_the_lead(main)}"
    pairs = [each for each in comparisons if each.metric == main.metric]
    if len(pairs) == 1:
        lead += f" {_on_the_gap(pairs[0], is_shared)}"
    sentences = [lead, " ".join(on_other_metrics(main, others))]
    sentences += [_on_baselines(results, main.metric), _on_leakage(results, main)]
    return list(filter(None, sentences))


def _on_the_gap(test: Comparison, is_shared: bool) -> str:
    if is_disputed(test):
        return test.verdict
    size, evidence = f"{abs(test.difference):.2f} points", f"({test.evidence})"
    if is_shared:
        return f"The gap is {size} {evidence}."
    side = f" in favour of {test.a if test.difference > 0 else test.b}" * bool(test.difference)
    return f"On the examples that they share, the gap is {size}{side} {evidence}."


def _contest(results: Evaluation, metric: str, comparisons: Sequence[Comparison]) -> Contest:
    scores = {name: measured.value for name, measured in results.systems[metric].items()}
    return contest_of(metric, scores, (c for c in comparisons if c.metric == metric))


def _on_baselines(results: Evaluation, main: str) -> str:
    challenges = [
        (metric, _challenge(results, metric, name))
        for metric, baselines in results.baselines.items()
        for name in sorted(baselines, key=lambda name: -baselines[name].value)
    ]
    why = f": {NEED_VERDICTS}" * evalkit.find_metric(main).reads_verdicts
    if not challenges:
        return f"No trivial baseline was scored{why}."
    own = [each for metric, each in challenges if metric == main and each.is_tested]
    if winner := next((each for each in own if each.behind), None):
        return on_a_baseline(winner)
    text = on_a_baseline(own[0]) if own else "No trivial baseline was scored."
    for metric, each in challenges:
        if each.behind and metric not in EASY_FOR_BASELINES:
            return with_other_win(text, main, metric, each)
    return text if own else f"No trivial baseline was scored in {main}{why}."


def _challenge(results: Evaluation, metric: str, baseline: str) -> Challenge:
    tests = [c for c in results.against_baselines if (c.metric, c.a) == (metric, baseline)]
    return Challenge(
        baseline,
        results.baselines[metric][baseline].value,
        len(results.systems[metric]),
        ahead=[c.b for c in tests if c.winner == c.b],
        behind=[c.b for c in tests if c.winner == c.a],
        unclear=[c.b for c in tests if not c.winner],
    )


def _on_leakage(results: Evaluation, main: Contest) -> str:
    systems, total = results.systems[main.metric], len(results.references)
    if not (leaked := total - len(systems[main.leaders[0]].scoring.clean_ids)):
        return ""
    clean = {name: score for name, each in systems.items() if (score := each.clean) is not None}
    return capitalized(on_leakage(leaked, total, main.leaders[0], clean))
