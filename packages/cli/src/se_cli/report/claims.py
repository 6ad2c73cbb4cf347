"""What may be said of systems on the same examples. No sentence says more than the tests show."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalkit import Comparison
from evalkit.statistics.differences import LEVEL
from se_cli.wording import counted, few, listed

# A copy of the input always compiles, and one constant label finds every bug, so a baseline's win
# in these says nothing unless the user chose it as the main metric.
EASY_FOR_BASELINES = ("compile-rate", "precision", "recall")

NEED_VERDICTS = "they need verdicts too, which a study with execute = true gives them"

_MOST_NAMES = 3
_MOST_OTHER_RESULTS = 2


@dataclass(frozen=True)
class Contest:
    """The scores of some systems in one metric, and the corrected tests between them."""

    metric: str
    scores: Mapping[str, float]
    winners: Mapping[frozenset[str], str | None]  # of each pair that was tested
    lost_to_holm: Collection[frozenset[str]] = ()  # pairs with a winner but for the correction

    @property
    def leaders(self) -> list[str]:
        return highest(self.scores)

    @property
    def is_decided(self) -> bool:
        """Whether one system significantly beats every other."""
        first = self.leaders[0]
        others = self.scores.keys() - {first}
        return all(self.winners.get(frozenset((first, other))) == first for other in others)


@dataclass(frozen=True)
class Challenge:
    """The corrected tests of some systems against one trivial baseline."""

    baseline: str
    score: float
    systems: int  # how many there are, tested or not
    ahead: Sequence[str]  # significantly
    behind: Sequence[str]
    unclear: Sequence[str]

    @property
    def named(self) -> str:
        return f'"{self.baseline}" ({self.score:.2f})'

    @property
    def is_tested(self) -> bool:
        return bool(self.ahead or self.behind or self.unclear)

    @property
    def is_cleared(self) -> bool:
        return len(self.ahead) == self.systems

    @property
    def win(self) -> str:
        return f"{self.named} significantly beats {some_of(self.behind, self.systems)}"


def contest_of(metric: str, scores: Mapping[str, float], compared: Iterable[Comparison]) -> Contest:
    tests = {frozenset((test.a, test.b)): test for test in compared}
    lost = [pair for pair, test in tests.items() if test.lost_to_correction]
    return Contest(metric, scores, {pair: test.winner for pair, test in tests.items()}, lost)


def is_disputed(test: Comparison) -> bool:
    """Whether p is low, and the difference or its interval does not bear the test out."""
    return test.p_adjusted < LEVEL and not test.winner


def significance_notes(tests: Sequence[Comparison]) -> list[str]:
    meaning = '"Significantly" means p < 0.05 in a paired test, after Holm\'s correction.'
    rider = "Where a test and the interval of its difference disagree, no winner is named."
    return [meaning] * bool(tests) + [rider] * any(map(is_disputed, tests))


def highest(scores: Mapping[str, float]) -> list[str]:
    """Scores that are shown alike count as a tie."""
    top = round(max(scores.values()), 2)
    return [name for name, score in scores.items() if round(score, 2) == top]


def some_of(names: Sequence[str], total: int, noun: str = "systems", word: str = "and") -> str:
    """Names where they are few, and else their count. With "or", any one of them is meant."""
    if len(names) == total > 2:
        return f"{'all' if word == 'and' else 'any of the'} {total} {noun}"
    if len(names) <= _MOST_NAMES:
        return listed(names, word)
    return f"{len(names)} of the {total} {noun}"


def points(differences: Iterable[float]) -> str:
    """The size of some differences, such as "2.16 to 3.03"."""
    sizes = sorted(map(abs, differences))
    ends = (f"{size:.2f}" if size >= 0.005 else f"{size:.1g}" for size in (sizes[0], sizes[-1]))
    return " to ".join(dict.fromkeys(ends))


def on_the_lead(contest: Contest) -> str:
    """Which system scores highest, and over which others its lead is evidence."""
    leaders, metric = contest.leaders, contest.metric
    top = f"{contest.scores[leaders[0]]:.2f}"
    others = sorted(contest.scores.keys() - set(leaders), key=lambda n: (-contest.scores[n], n))
    if not others:
        names = some_of(leaders, len(leaders))
        verb = {1: "scores", 2: "both score"}.get(len(leaders), "score")
        return f"{names} {verb} {top} in {metric}."

    found: dict[str, list[str]] = {"beaten": [], "unclear": [], "winning": [], "untested": []}
    for other in others:
        pairs = [frozenset((leader, other)) for leader in leaders]
        winners = [contest.winners[pair] for pair in pairs if pair in contest.winners]
        if other in winners:  # as where the two were judged on unlike examples
            found["winning"].append(other)
        elif not winners:
            found["untested"].append(other)
        elif not any(winners):
            found["unclear"].append(other)
        elif all(winners) and len(winners) == len(leaders):
            found["beaten"].append(other)

    def named(kind: str, word: str = "and") -> str:
        is_rest = kind != "beaten" and len(found["beaten"]) + len(found[kind]) == len(others)
        if is_rest and found["beaten"] and len(found[kind]) > _MOST_NAMES:
            return f"the remaining {len(found[kind])}"
        return some_of(found[kind], len(others), "other systems", word)

    has, it_is, beats = "has", "it is", "beats"
    if len(leaders) > 1:
        has, it_is, beats = "share", "they are", "beat"
    text = f"{few(leaders)} {has} the highest {metric} ({top})"
    if found["beaten"]:
        text += f" and significantly {beats} {named('beaten')}"
    doubts = []
    if found["unclear"]:
        doubts.append(f"there is no evidence that {it_is} better than {named('unclear', 'or')}")
    if found["winning"]:
        doubts.append(f"on shared examples the test favours {named('winning')}")
    if found["untested"]:
        doubts.append(f"{it_is} not tested against {named('untested', 'or')}")
    text += f", but {listed(doubts)}." if doubts else "."
    if near := [n for n in found["unclear"] if frozenset((*leaders, n)) in contest.lost_to_holm]:
        text += f" The gap to {few(near)} would be significant without Holm's correction."
    return text


def on_other_metrics(main: Contest, others: Iterable[Contest]) -> list[str]:
    """What the tests of other metrics find of the leader, and those of the main one do not."""
    found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for contest in others:
        losers: dict[str, list[str]] = {}
        for pair, winner in contest.winners.items():
            if winner and winner != main.winners.get(pair) and not pair.isdisjoint(main.leaders):
                losers.setdefault(winner, []).extend(pair - {winner})
        for winner, own in losers.items():
            found.setdefault((winner, tuple(own)), []).append(contest.metric)
    upsets_first = sorted(found.items(), key=lambda item: item[0][0] in main.leaders)
    sentences = [
        f"{'In' if winner in main.leaders else 'But in'} {few(metrics)}, {winner} significantly "
        f"beats {some_of(losers, len(main.scores) - 1, 'other systems')}."
        for (winner, losers), metrics in upsets_first
    ]
    rest = ["The tests of the other metrics find more such differences."]
    return sentences[:_MOST_OTHER_RESULTS] + rest * (len(sentences) > _MOST_OTHER_RESULTS)


def on_leakage(leaked: int, total: int, leader: str, clean: Mapping[str, float]) -> str:
    """`clean` has the systems' scores without the leaked examples."""
    text = f"training data also holds {leaked:,} of the {counted(total, 'test example')}."
    if leader not in clean:
        return text
    text += f" Without them {leader} scores {clean[leader]:.2f}"
    if leader in (best := highest(clean)):
        return f"{text}."
    verb = "is" if len(best) == 1 else "are"
    return f"{text}, and {few(best)} {verb} highest ({clean[best[0]]:.2f})."


def on_a_baseline(challenge: Challenge) -> str:
    """Whether the strongest trivial baseline wins."""
    total, strongest = challenge.systems, f"strongest trivial baseline, {challenge.named}"
    ahead = challenge.ahead and some_of(challenge.ahead, total)
    beat = "significantly beat" + "s" * (len(challenge.ahead) == 1)
    if challenge.behind:
        return f"A trivial baseline wins: {challenge.win}" + (
            f", though {ahead} {beat} it." if ahead else "."
        )
    if challenge.is_cleared:
        return f"No trivial baseline wins: {ahead} {beat} the strongest, {challenge.named}."
    beaten = f"The {strongest}, loses significantly to {ahead}."
    if not challenge.unclear:
        return f"{beaten} The rest were not tested against it."
    unclear = some_of(challenge.unclear, total, word="or")
    if _MOST_NAMES < len(challenge.unclear) < total:
        unclear = f"any of {len(challenge.unclear)} {'other ' * bool(ahead)}systems"
    doubt = f"There is no evidence that {unclear} beats"
    return f"{beaten} {doubt} it." if ahead else f"{doubt} the {strongest}."


def with_other_win(text: str, main: str, where: str, challenge: Challenge) -> str:
    """Add to what was said of the `main` metric's baselines that one wins in another metric."""
    return f"In {main}, {text[0].lower()}{text[1:]} But in {where}, {challenge.win}."


def judged_notes(judged: Mapping[str, int], total: int) -> list[str]:
    """`judged` has the number of bugs that each system's test results are out of."""
    sizes = set(judged.values())
    if len(sizes) > 1:
        own = few([f"{n:,} for {name}" for name, n in judged.items() if n < total])
        return [
            f"Test results are out of the bugs that could be judged, of {total:,}: {own}. A "
            "paired test uses those that both systems share."
        ]
    return [f"Test results are out of {n:,} judged bugs, of {total:,}." for n in sizes - {total}]
