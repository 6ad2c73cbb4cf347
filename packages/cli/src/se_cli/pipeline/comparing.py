"""Paired tests between systems. The caller chooses the pairs, and which are corrected together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import evalkit
from evalkit import Comparison, Score
from se_cli.pipeline.scoring import Method

Pair = tuple[str, str]


@dataclass(frozen=True)
class Testing:
    test: str = "auto"
    resamples: int = 10_000
    seed: int = 0
    method: Method = field(default_factory=Method)

    def compare(
        self,
        systems: Mapping[str, Sequence[Score]],
        pairs: Sequence[Pair],
        *,
        same_references: bool = True,
    ) -> dict[Pair, Comparison]:
        """Each pair on the examples that both were scored on, not yet corrected.

        A pair with no example in common is left out.
        """
        found: dict[Pair, Comparison] = {}
        for ids, group in _by_shared_ids(systems, pairs).items():
            names = dict.fromkeys(name for pair in group for name in pair)
            scores = {name: [_on(ids, run) for run in systems[name]] for name in names}
            compared = self.method.compare(
                scores,
                pairs=group,
                same_references=same_references,
                test=self.test,
                resamples=self.resamples,
                seed=self.seed,
            )
            found |= zip(group, compared, strict=True)
        return {pair: found[pair] for pair in pairs if pair in found}


def shared_ids(a: Sequence[Score], b: Sequence[Score]) -> frozenset[str]:
    return frozenset(a[0].ids).intersection(*(run.ids for run in (*a[1:], *b)))


def wilcoxon_p(a: Sequence[Score], b: Sequence[Score]) -> float:
    """The signed-rank test on each example's mean over the seeds."""
    ids = sorted(shared_ids(a, b))

    def means(runs: Sequence[Score]) -> list[float]:
        by_id = [dict(zip(run.ids, run.per_example, strict=True)) for run in runs]
        return [fmean(own[id] for own in by_id) for id in ids]

    return evalkit.wilcoxon(means(a), means(b)).p


def _by_shared_ids(
    systems: Mapping[str, Sequence[Score]], pairs: Sequence[Pair]
) -> dict[frozenset[str], list[Pair]]:
    """Pairs on the same examples go in one call, where each system is worked on once."""
    ids = {name: shared_ids(runs, []) for name, runs in systems.items() if runs}
    groups: dict[frozenset[str], list[Pair]] = {}
    for a, b in pairs:
        if shared := (ids[a] if ids[a] == ids[b] else ids[a] & ids[b]):
            groups.setdefault(shared, []).append((a, b))
    return groups


def _on(ids: frozenset[str], run: Score) -> Score:
    return run if len(ids) == len(run.ids) else run.subset(ids)
