"""Scoring files of predictions beside the trivial baselines, and testing their differences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, count, product
from pathlib import Path
from typing import Any

import evalkit
from evalkit import Comparison, EvalError, Score
from models_se import Account, account_of
from se_cli.errors import StudyError
from se_cli.pipeline.answered import Answered, answered
from se_cli.pipeline.baselines import baselines, score_like, with_overlap_marked
from se_cli.pipeline.comparing import Testing
from se_cli.pipeline.cutoffs import fitted_metrics
from se_cli.pipeline.reading import Layout, read_predictions
from se_cli.pipeline.scoring import Measured, Scoring, language_of
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.pipeline.warnings import attributed
from se_cli.tasks import Task, find_task, prepare_predictions, prepare_references
from se_cli.tasks.preparing import function_id
from se_cli.tasks.slips import slips

Row = Mapping[str, Any]

_MOST_BM25_PAIRS = 50_000**2  # it scores each query against each target


@dataclass(frozen=True)
class Evaluation:
    task: Task
    references: Sequence[Row]
    systems: Mapping[str, Mapping[str, Measured]]  # by metric, then name
    baselines: Mapping[str, Mapping[str, Measured]]
    by: Sequence[str]  # the fields to slice by, as the references spell them
    files: Sequence[Path]  # all that were read
    accounts: Mapping[str, Account] = field(default_factory=dict)  # of prompted systems, by name

    def compare(
        self, *, test: str = "auto", resamples: int = 10_000, seed: int = 0
    ) -> list[Comparison]:
        """Every pair of systems on every metric, corrected as one family."""
        testing, family = Testing(test, resamples, seed), list[Comparison]()
        for systems in self.systems.values():
            family += testing.compare(_runs(systems), list(combinations(systems, 2))).values()
        return evalkit.adjust(family)

    @property
    def baselines_ahead(self) -> list[Comparison]:
        """Where a baseline, `a`, scores higher than a system."""
        return [comparison for comparison in self.against_baselines if comparison.difference > 0]

    @cached_property
    def against_baselines(self) -> list[Comparison]:
        """Every baseline, `a`, against every system on every metric, corrected as one family."""
        family: list[Comparison] = []
        for metric, trivial in self.baselines.items():
            pairs = list(product(trivial, self.systems[metric]))
            family += Testing().compare(_runs({**trivial, **self.systems[metric]}), pairs).values()
        return evalkit.adjust(family)


def evaluate(
    task: Task | str,
    systems: Mapping[str, Sequence[Path]],
    references: Path,
    *,
    metrics: Sequence[str] = (),
    language: str | None = None,
    inputs: Path | None = None,
    train: Path | None = None,
    train_inputs: Path | None = None,
    with_baselines: bool = True,
    by: Sequence[str] = (),
    whole_functions: bool = False,
    paraphrases: Path | None = None,
    references_layout: Layout = Layout(),  # noqa: B008
    predictions_layout: Layout = Layout(),  # noqa: B008
    progress: Progress = no_progress,
    notify: Callable[[str], None] = lambda message: None,
) -> Evaluation:
    """What `se eval score` and `se eval compare` compute. A system has a file for each seed."""
    task, notify = find_task(task) if isinstance(task, str) else task, cache(notify)
    metrics = tuple(dict.fromkeys(map(task.check_metric, metrics)))
    files = list(dict.fromkeys(path for paths in systems.values() for path in paths))
    test = answered(
        task,
        files,
        references,
        references_layout,
        inputs=inputs,
        train=train,
        train_inputs=train_inputs,
        notify=notify,
    )
    examples, language = _whole(test.examples, test.pool), language_of(language, test.language)
    is_marked = any("in_train" in (row.get("meta") or {}) for row in examples)
    if test.training and (train or not is_marked):
        examples = with_overlap_marked(examples, test.training)
    prepared = prepare_references(examples, whole_functions=whole_functions)
    if whole_functions and (left_out := len(examples) - len(prepared)):
        notify(f"{left_out} references are left out, as their edits do not apply to their inputs.")
    scoring = Scoring(prepared, language, task.language, paraphrases, notify=notify)
    for warning in scoring.overlap_warnings:
        notify(warning)
    fields = tuple(dict.fromkeys(_slicing_field(name, prepared) for name in by))

    runs, raws, warnings = {}, {}, list[tuple[str, str]]()
    for path in files:
        ids = {example["id"] for example in examples}
        raws[path] = raw = [
            r for r in read_predictions(path, test.examples, predictions_layout) if r["id"] in ids
        ]
        with _scoring_of(path, test.file):
            runs[path] = prepare_predictions(
                task, examples, raw, language=language, whole_functions=whole_functions
            )
        found = [*doubts(task, raw), *slips(task.code, prepared, runs[path])]
        warnings += [(str(path), doubt) for doubt in found]
    metrics = metrics or fitted_metrics(task, list(runs.values()), notify)
    trivial = _trivial(task, test, examples, whole_functions, notify) if with_baselines else {}
    trivial = {f"{n} (baseline)" if n in systems else n: rows for n, rows in trivial.items()}

    measured: dict[str, dict[str, Measured]] = {}
    beside: dict[str, dict[str, Measured]] = {}
    done, total = count(), len(metrics) * len(runs)
    for metric in metrics:
        scores = {}
        for path, rows in runs.items():
            progress("Scoring", next(done), total)
            with _scoring_of(path, test.file):
                scores[path] = scoring.score(rows, metric)
        measured[metric] = {
            name: scoring.measure([scores[path] for path in own]) for name, own in systems.items()
        }
        warnings += [(name, w) for name, each in measured[metric].items() for w in each.warnings]
        # Scoring runs no tests, so the baselines have no verdicts.
        able = {} if evalkit.find_metric(metric).reads_verdicts else trivial
        beside[metric] = dict(_alike(scoring, able, scores[files[0]], notify))
    progress("Scoring", total, total)
    for warning in attributed(warnings):
        notify(warning)
    read = [
        *files,
        test.file,
        inputs,
        train_inputs,
        test.training and test.training.path,
        paraphrases,
    ]
    accounts = {
        name: account
        for name, own in systems.items()
        if (account := account_of(row for path in own for row in raws[path])).samples
    }
    return Evaluation(task, prepared, measured, beside, fields, [p for p in read if p], accounts)


def doubts(task: Task, predictions: Sequence[Row]) -> list[str]:
    """A list of tokens looks just like a list of candidates."""
    if task.kind != "generation" or len({len(row["outputs"]) for row in predictions}) < 2:
        return []
    if any(len(str(o["value"]).split()) > 1 for row in predictions for o in row["outputs"]):
        return []
    return [
        "Here every candidate is one word. Lists are read as candidates, best first; if they are "
        "tokens, join them with spaces."
    ]


def _whole(examples: Sequence[Row], pool: Sequence[Row]) -> Sequence[Row]:
    """A limit can fall between the hunks of a function, which then cannot be judged."""
    cut = {function_id(row) for row in pool[len(examples) :]}
    return [row for row in examples if function_id(row) not in cut]


def _runs(systems: Mapping[str, Measured]) -> dict[str, Sequence[Score]]:
    return {name: each.runs for name, each in systems.items()}


@contextmanager
def _scoring_of(path: Path, references: Path) -> Iterator[None]:
    try:
        yield
    except (EvalError, StudyError) as error:
        raise StudyError(f"Scoring {path} against {references}: {error}") from None


def _trivial(
    task: Task,
    test: Answered,
    examples: Sequence[Row],
    whole_functions: bool,
    notify: Callable[[str], None],
) -> dict[str, list[dict[str, Any]]]:
    if task.kind == "ranking" and len(examples) * len(test.pool) > _MOST_BM25_PAIRS:
        notify("BM25 is left out, as it would take minutes. `evalkit.baselines` has no such limit.")
        return {}
    found = baselines(
        task, examples, test.training, pool=test.pool, whole_functions=whole_functions
    )
    if not found and task.baselines != ():
        notify("There are no baselines, as the references have no inputs. Give --inputs for them.")
    return found


def _alike(
    scoring: Scoring,
    trivial: Mapping[str, Sequence[Row]],
    model: Score,
    notify: Callable[[str], None],
) -> Iterator[tuple[str, Measured]]:
    """The baselines that can be scored on the model's terms."""
    for name, rows in trivial.items():
        try:
            score = score_like(scoring, rows, model)
        except EvalError as error:
            notify(f"The baseline {name!r} is left out. {error}")
            continue
        if score.signature == model.signature:
            yield name, scoring.measure([score])
        else:
            notify(f"The baseline {name!r} is left out. The model ranked another pool.")


def _slicing_field(name: str, examples: Sequence[Row]) -> str:
    known = ["length", *sorted({key for example in examples for key in example.get("meta", {})})]
    name = name.removeprefix("meta.")
    for spelling in (name, "_".join(name.lower().replace("-", " ").split())):
        if spelling in known:
            return spelling
    hint = " Give --train for that mark." if name == "in_train" else ""
    raise StudyError(f"No reference has the field {name!r}.{hint} Choose from: {', '.join(known)}.")
