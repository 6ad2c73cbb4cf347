"""The few sentences with which scoring and comparing answer."""

from collections.abc import Iterator, Sequence

from evalkit import Comparison
from se_cli.pipeline import Evaluation
from se_cli.report.claims import (
    EASY_FOR_BASELINES,
    Challenge,
    Contest,
    on_a_baseline,
    on_the_lead,
    with_other_win,
)
from se_cli.wording import counted, few

_MOST_OTHER_METRICS = 2


def answer(results: Evaluation, comparisons: Sequence[Comparison] = ()) -> list[str]:
    main, *others = (_contest(results, metric, comparisons) for metric in results.systems)
    sentences = [f"On {counted(len(results.references), 'example')}, {on_the_lead(main)}"]
    pairs = [each for each in comparisons if each.metric == main.metric]
    if len(pairs) == 1:
        p = "p < 0.001" if pairs[0].p_adjusted < 0.001 else f"p = {pairs[0].p_adjusted:.3f}"
        gap = f"{abs(pairs[0].difference):.2f}"
        sentences[0] += f" The gap is {gap} points ({pairs[0].test}, adjusted {p})."
    if len(main.scores) > 1:
        sentences += _on_other_metrics(main, others)
    return [*sentences, *_on_baselines(results, main.metric), *_on_leakage(results, main)]


def _contest(results: Evaluation, metric: str, comparisons: Sequence[Comparison]) -> Contest:
    scores = {name: measured.value for name, measured in results.systems[metric].items()}
    winners = {frozenset((c.a, c.b)): c.winner for c in comparisons if c.metric == metric}
    return Contest(metric, scores, winners)


def _on_other_metrics(main: Contest, others: Sequence[Contest]) -> Iterator[str]:
    def conclusion(contest: Contest) -> object:
        leaders = set(contest.leaders)
        return leaders, {pair: won for pair, won in contest.winners.items() if pair & leaders}

    differing = [each for each in others if conclusion(each) != conclusion(main)]
    # A tie is a claim about one value, which another metric does not repeat.
    if len(main.leaders) == 1 and (alike := [e.metric for e in others if e not in differing]):
        yield f"The same system leads in {few(alike)}, and the tests come out the same way."
    yield from map(on_the_lead, differing[:_MOST_OTHER_METRICS])


def _on_baselines(results: Evaluation, main: str) -> Iterator[str]:
    challenges = [
        (metric, _challenge(results, metric, name))
        for metric, baselines in results.baselines.items()
        for name in sorted(baselines, key=lambda name: -baselines[name].value)
    ]
    own = [each for metric, each in challenges if metric == main and each.is_tested]
    if not own:
        yield "No trivial baseline was scored."
        return
    strongest = next((each for each in own if each.behind), own[0])
    text = on_a_baseline(strongest)
    wins = ((m, each) for m, each in challenges if each.behind and m not in EASY_FOR_BASELINES)
    win = next(wins, None)
    yield with_other_win(text, main, *win) if win and not strongest.behind else text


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


def _on_leakage(results: Evaluation, main: Contest) -> Iterator[str]:
    leader = main.leaders[0]
    measured, total = results.systems[main.metric][leader], len(results.references)
    if leaked := total - len(measured.scoring.clean_ids):
        clean = measured.clean
        without = "" if clean is None else f"; without them {leader} scores {clean:.2f}"
        yield f"Training data also holds {leaked:,} of the {total:,} examples{without}."
