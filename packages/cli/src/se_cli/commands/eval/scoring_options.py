"""The flags that `se eval score` and `se eval compare` share, and the evaluation they ask for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from se_cli.commands.eval.file_options import COLUMN_FLAGS, LAYOUTS, FileOptions
from se_cli.commands.terminal import AllFlag, JsonFlag, progress, warn
from se_cli.errors import StudyError
from se_cli.pipeline.warnings import without_ranges

if TYPE_CHECKING:
    from se_cli.pipeline import Evaluation


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    task: Annotated[
        str,
        Option(
            help="summarization, bug-fixing, bug-detection, code-search or vulnerability-repair; a "
            "task that a package adds; or a kind: generation, classification or ranking."
        ),
    ]
    references: Annotated[
        Path, Option(help="The right answers: a file, or a dataset folder for its test split.")
    ]
    metrics: Annotated[
        list[str] | None,
        Option("--metric", help="Replaces the task's metrics. Repeat it, with the main one first."),
    ] = None
    language: Annotated[
        str | None,
        Option(
            help="For metrics of code: java, c or python. Default: the dataset's, or the task's."
        ),
    ] = None
    inputs: Annotated[
        Path | None,
        Option(
            help="The models' inputs, if the references lack them. Baselines and --by use them."
        ),
    ] = None
    train: Annotated[
        Path | None, Option(help="Training examples, for baselines and for finding leakage.")
    ] = None
    train_inputs: Annotated[
        Path | None, Option(help="The inputs of the training examples, if --train lacks them.")
    ] = None
    baselines: Annotated[
        bool, Option(help="Also score trivial baselines, such as a copy of the input.")
    ] = True
    by: Annotated[
        list[str] | None,
        Option(help="Break scores down by length, in_train or a field such as cwe."),
    ] = None
    whole_functions: Annotated[
        bool, Option("--whole-functions", help="Apply edits, and compare the repaired functions.")
    ] = False
    paraphrases: Annotated[Path | None, Option(help="METEOR's paraphrase table.")] = None
    file: FileOptions
    references_format: Annotated[
        str | None, Option(help=f"The format of the references: {LAYOUTS}")
    ] = None
    reference_column: Annotated[str | None, Option(help="The field that holds references.")] = None
    input_column: Annotated[str | None, Option(help="The references' field that holds inputs.")] = (
        None
    )
    out: Annotated[
        Path | None,
        Option(help="A folder for the tables (CSV, Markdown, LaTeX) and per-example scores."),
    ] = None
    everything: AllFlag = False
    as_json: JsonFlag = False

    def evaluate(self, systems: dict[str, list[Path]]) -> "Evaluation":
        from se_cli.pipeline import Layout, evaluate

        references_layout = Layout(
            self.references_format,
            self.reference_column,
            self.file.id_column,
            self.input_column,
            names=COLUMN_FLAGS | {"format": "--references-format", "column": "--reference-column"},
        )
        with progress() as report:
            return evaluate(
                self.task,
                systems,
                self.references,
                metrics=self.metrics or (),
                language=self.language,
                inputs=self.inputs,
                train=self.train,
                train_inputs=self.train_inputs,
                with_baselines=self.baselines,
                by=self.by or (),
                whole_functions=self.whole_functions,
                paraphrases=self.paraphrases,
                references_layout=references_layout,
                predictions_layout=self.file.layout(),
                progress=report,
                notify=lambda warning: warn(without_ranges(warning)),
            )


def name_systems(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """Each system's files. A file without a name goes by its stem, or its path if stems repeat."""
    given = []
    for argument in arguments:
        name, equals, file = argument.partition("=")
        named = name and equals and not Path(argument).exists()
        given.append((name, Path(file)) if named else ("", Path(argument)))
    uses = Counter(name or path.stem for name, path in given)
    systems: dict[str, list[Path]] = {}
    for place, (name, path) in enumerate(given, 1):
        if not name:
            name = path.stem if uses[path.stem] == 1 else str(path)
            name = f"{name} ({place})" if name in systems else name
        if path in systems.setdefault(name, []):
            raise StudyError(f"{path} is given twice for {name}. Give each seed's file once.")
        systems[name].append(path)
    if len(systems) < 2:
        raise StudyError("A comparison needs at least two systems. For one, use `se eval score`.")
    return systems
