"""Which of a task's systems is best, and whether a trivial baseline wins."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from se_cli.report.claims import (
    EASY_FOR_BASELINES,
    Challenge,
    Contest,
    contest_of,
    on_a_baseline,
    on_other_metrics,
    on_the_lead,
    with_other_win,
)
from se_cli.report.study.answer.phrases import setting
from se_cli.report.study.tables.notes import no_baseline
from se_cli.report.study.view import TaskView
from se_cli.wording import capitalized, counted, few

_MOST_CONTESTS = 2
_MOST_TEST_SETS = 3
_MOST_NAMED = 2
_AGAINST_BASELINES = {
    "won": "a baseline significantly beats a system",
    "all": "every system significantly beats the strongest baseline",
    "some": "only some systems significantly beat the strongest baseline",
    "none": "no system significantly beats the strongest baseline",
}


def on_systems(view: TaskView) -> list[str]:
    """Systems are compared only in the conditions that are not held against another."""
    scored = [condition for condition in view.conditions if view.models_in(condition)]
    leading = [c for c in scored if not view.typical_cell(c).against] or scored[:1]
    if len(leading) <= _MOST_CONTESTS:
        return [_in_full(view, condition) for condition in leading]
    contests = {condition: _contest(view, condition, view.main_label) for condition in leading}
    if len({row.model for row in view.scored_models}) == 1:
        low, *_, high = sorted(score for x in contests.values() for score in x.scores.values())
        return [
            f"Over {len(contests)} conditions, {view.scored_models[0].model} scores from "
            f"{low:.2f} to {high:.2f} in {view.main_heading}."
        ]
    if not (rivalled := [each for each in contests.values() if len(each.scores) > 1]):
        return ["No two systems have a score in the same condition, so none were compared."]
    led = Counter(each.leaders[0] for each in rivalled if len(each.leaders) == 1)
    opening = f"Of the {counted(len(rivalled), 'condition')} in which systems are compared"
    if not led:
        return [f"{opening}, none has a single highest {view.main_heading}."]
    leaders = few([f"to {name} in {n}" for name, n in led.most_common()])
    decided = sum(each.is_decided for each in rivalled)
    return [
        f"{opening}, the highest {view.main_heading} goes {leaders}. The leader significantly "
        f"beats every other system in {decided or 'none'} of them."
    ]


def _in_full(view: TaskView, condition: str) -> str:
    main, *others = (_contest(view, condition, label) for label in view.metrics)
    systems = [row for row in view.rows if row.condition == condition and not row.is_baseline]
    among = "of the systems that ran, " * (1 < len(main.scores) < len(systems))
    places = set(map(view.place, systems))
    if any(view.leaves_some_out(test) for test in view.tests("models") if test.rows[0] in places):
        among += "out of their own judged examples, "
    lead = f"{capitalized(setting(view, condition))}, {among}{on_the_lead(main)}"
    return " ".join([lead, *on_other_metrics(main, others)])


def _contest(view: TaskView, condition: str, label: str) -> Contest:
    models = view.models_in(condition)
    names = {view.place(row): row.model for row in models}
    tests = [
        replace(test.as_judged(), a=names[test.rows[0]], b=names[test.rows[1]])
        for test in view.tests("models", label)
        if test.rows[0] in names
    ]
    scores = {row.model: row.measures[label].value for row in models}
    return contest_of(view.metric_of(models, label), scores, tests)


def on_baselines(view: TaskView) -> str:
    if not any(row.is_baseline for row in view.rows):
        return no_baseline(view)
    challenges = _challenges(view, view.main_label)
    if not challenges:
        return "No system was tested against a trivial baseline."
    if len(challenges) > 1:
        text = _over_conditions(view, challenges)
    else:
        [(condition, challenge)] = challenges
        text = on_a_baseline(challenge)
        if len(view.conditions) > 1:
            text = f"{capitalized(setting(view, condition))}, {text[0].lower()}{text[1:]}"
    if any(challenge.behind for _, challenge in challenges):
        return text
    for label, heading in view.metrics.items():
        for condition, challenge in _challenges(view, label):
            if challenge.behind and label not in EASY_FOR_BASELINES:
                where = f" {setting(view, condition)}" * (len(view.conditions) > 1)
                return with_other_win(text, view.main_heading, heading + where, challenge)
    return text


def _over_conditions(view: TaskView, challenges: Sequence[tuple[str, Challenge]]) -> str:
    by_condition: dict[str, list[Challenge]] = {}
    for condition, challenge in challenges:
        by_condition.setdefault(condition, []).append(challenge)
    kinds = {condition: _kind(own) for condition, own in by_condition.items()}
    sentences = []
    if "won" in kinds.values():
        condition, worst = max(challenges, key=lambda each: len(each[1].behind))
        sentences.append(f"A trivial baseline wins {setting(view, condition)}: {worst.win}.")
        del kinds[condition]
    for where, kind in _places(view, kinds, "other " * len(sentences)):
        sentences.append(f"{capitalized(_AGAINST_BASELINES[kind])} {where}.")
    return " ".join(sentences)


def _places(view: TaskView, kinds: Mapping[str, str], other: str) -> Iterator[tuple[str, str]]:
    """Where each kind of result was found: by test set, by a few conditions, or by their count."""
    tests = {condition: view.typical_cell(condition).test for condition in view.conditions}
    by_test = {(tests[condition], kind): None for condition, kind in kinds.items()}
    is_complete = len(kinds) + bool(other) == len(tests)
    is_told_by_test = 1 < len(by_test) == len(dict(by_test.keys())) <= _MOST_TEST_SETS
    if is_complete and is_told_by_test and len(set(kinds.values())) > 1:
        for test, kind in by_test:
            is_whole = all(condition in kinds for condition in tests if tests[condition] == test)
            yield f"{'when tested' if is_whole else 'in the other tests'} on {test}", kind
        return
    counts = sorted(Counter(kinds.values()).items(), key=lambda each: each[1])
    for kind, count in counts:
        if count > 1 and is_complete and kind == counts[-1][0]:
            rest = "other " if other or len(counts) > 1 else ""
            each = "both" if count == 2 else f"{'the' if rest else 'all'} {count}"
            yield f"in {each} {rest}conditions", kind
        elif count <= _MOST_NAMED:
            yield ", and ".join(setting(view, c) for c in kinds if kinds[c] == kind), kind
        else:
            yield f"in {count} {other or 'of the '}conditions", kind


def _kind(challenges: Sequence[Challenge]) -> str:
    if any(each.behind for each in challenges):
        return "won"
    ahead = sum(len(each.ahead) for each in challenges)
    return "all" if ahead == challenges[0].systems else "some" if ahead else "none"


def _challenges(view: TaskView, label: str) -> list[tuple[str, Challenge]]:
    """For each condition, its systems against the baseline that is strongest in one metric."""
    rows = view.outcome.results.rows
    sides: dict[tuple[str, int], dict[str | None, list[str]]] = {}
    for test in view.tests("baselines", label):
        model = rows[test.rows[0]]
        own = sides.setdefault((model.condition, test.rows[1]), {"a": [], "b": [], None: []})
        own[test.winner].append(model.model)
    return [
        (
            condition,
            Challenge(
                rows[baseline].model,
                rows[baseline].measures[label].value,
                len(view.models_in(condition)),
                ahead=own["a"],
                behind=own["b"],
                unclear=own[None],
            ),
        )
        for (condition, baseline), own in sides.items()
    ]
