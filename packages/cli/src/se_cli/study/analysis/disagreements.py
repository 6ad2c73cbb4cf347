"""The test examples on which a study's systems differ most, for people to read."""

import heapq
from collections.abc import Iterator, Sequence

from se_cli.study.analysis.evidence import Evidence
from se_cli.study.analysis.results import Answer, Disagreement
from se_cli.study.analysis.scored_row import ScoredRow

_PER_TEST_SET = 40
_MOST_CHARACTERS = 4000


def disagreements(rows: Sequence[ScoredRow], evidence: Evidence) -> list[Disagreement]:
    groups: dict[object, list[int]] = {}
    for place, each in enumerate(rows):
        if each.scores:
            groups.setdefault((each.row.task, each.cell.references), []).append(place)
    return [found for places in groups.values() for found in _of_test_set(rows, places, evidence)]


def _of_test_set(
    rows: Sequence[ScoredRow], places: Sequence[int], evidence: Evidence
) -> Iterator[Disagreement]:
    models = [place for place in places if not rows[place].row.is_baseline]
    # A lone model can disagree only with the baselines.
    places = models if len(models) > 1 else places
    first = rows[places[0]]
    metric = first.cell.metrics[0]
    runs = {place: rows[place].scores[metric][0] for place in places}
    scores = {p: dict(zip(run.ids, run.per_example, strict=True)) for p, run in runs.items()}
    # A bug that was left unjudged has no score.
    columns = (
        [own[row["id"]] for own in scores.values() if row["id"] in own] for row in first.references
    )
    gaps = [max(column) - min(column) if len(column) == len(places) else 0 for column in columns]
    # In code search an output is the id of a candidate, and the code says more.
    is_search = evidence.task(first.row.task).kind == "ranking"
    code = {row["id"]: row["target"] for row in first.references} if is_search else {}

    differing = (i for i, gap in enumerate(gaps) if gap > 1e-6)
    for i in heapq.nlargest(_PER_TEST_SET, differing, key=gaps.__getitem__):
        example = first.references[i]
        id = example["id"]
        outputs = {place: rows[place].first_outputs[id] for place in places}
        yield Disagreement(
            task=first.row.task,
            test=first.cell.test,
            id=id,
            input=_short(example["input"]),
            target=_short(str(example["target"])),
            in_train=bool(example.get("meta", {}).get("in_train")),
            metric=metric,
            answers=[
                Answer(row=place, output=_short(code.get(output, output)), score=scores[place][id])
                for place, output in outputs.items()
            ],
        )


def _short(text: str) -> str:
    # A lone surrogate, which JSON can hold, has no UTF-8 form for the page.
    text = text.encode(errors="replace").decode()
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + " …"
