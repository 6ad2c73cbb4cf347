"""One document's labels: its models, applications and datasets, and whether it is included."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from survey.labelling.applications import TaskFinder
from survey.labelling.hits import Finder
from survey.labelling.keywords import has_model, select
from survey.labelling.matching import fold
from survey.labelling.taxonomy import Taxonomy
from survey.labelling.usage import Verdict, judge, threshold_for
from survey.papers import Evidence, Role, Status
from survey.reading.document import Document

_SECONDARY_STUDY = re.compile(
    r"(?:systematic|multivocal) (?:literature )?(?:review|mapping)|literature review|mapping study"
    r"|^(?:a )?(?:\w+ )?survey (?:of|on)\b|: a (?:\w+ )?(?:survey|review)$"
)
_SOFTWARE = re.compile(
    r"\b(?:software|code|coding|program|developer|bug|test(?:ing|s| case)|requirement|api|commit"
    r"|vulnerab|compil|debug|github|repositor|apps?\b|logs?\b|smart contract|devops|engineer)"
)


@dataclass(frozen=True)
class Labels:
    """The fields of a Paper that come from its text."""

    status: Status
    reason: str
    applications: tuple[str, ...] = ()
    models_used: tuple[str, ...] = ()
    models_mentioned: tuple[str, ...] = ()
    coincidences: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    close_calls: Mapping[str, str] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()


class Screener:
    def __init__(self, taxonomy: Taxonomy, keywords: Mapping[str, list[str]] | None) -> None:
        self.models = select(taxonomy.models, keywords) if keywords else taxonomy.models
        self._any_topic = keywords is not None
        self.about_models = not keywords or has_model(taxonomy.models, keywords)
        self._models = Finder(self.models)
        self._datasets = Finder(taxonomy.datasets)
        self._tasks = TaskFinder(taxonomy.applications)

    def screen(self, document: Document) -> Labels:
        folded = fold(document.text)
        threshold = threshold_for(document)
        found = judge(self._models.find(document, folded), self.models, "model", threshold)
        models = {name: verdict for name, verdict in found.items() if self.models[name].reported}
        datasets = judge(
            self._datasets.find(document, folded), self._datasets.names, "dataset", threshold
        )
        tasks = self._tasks.find(document, folded)
        used = _having("used", models)
        doubts = {}
        if close := [name for name, verdict in models.items() if verdict.is_close]:
            doubts["models_used"] = f"used or only mentioned: {', '.join(close)}"
            if set(used) <= set(close):
                doubts["status"] = "no keyword is clearly used"
        reason = self._exclusion(document, folded, models, bool(tasks.names))
        if reason and used:
            doubts["status"] = f"{reason}, yet it seems to use {', '.join(used)}"
        unlisted = [name for name in _having("used", found) if not self.models[name].generic]
        if not used and unlisted and any(self.models[name].generic for name in models):
            doubts["status"] = f"it uses {', '.join(unlisted)}, which the keywords lack"
        if not reason and tasks.is_doubtful and not self._any_topic:
            doubts["applications"] = "its title and abstract name no known application"
        return Labels(
            "excluded" if reason else "included",
            reason or f"uses {', '.join(used)}",
            tasks.names,
            used,
            _having("mentioned", models),
            _having("coincidence", models),
            _having("used", datasets),
            doubts,
            (
                *(quote for verdict in models.values() for quote in verdict.evidence),
                *tasks.evidence,
                *(q for v in datasets.values() if v.role == "used" for q in v.evidence),
            ),
        )

    def _exclusion(
        self, document: Document, folded: str, models: Mapping[str, Verdict], has_task: bool
    ) -> str:
        """The reason to exclude the paper, if there is one."""
        if not models:
            return "no keyword found"
        if not _having("used", models):
            mentioned = _having("mentioned", models)
            return "keywords only mentioned" if mentioned else "keywords only by coincidence"
        if _SECONDARY_STUDY.search(fold(document.title)):
            return "a review of other papers"
        # A title alone is too short to show that a paper is about something else.
        if not (
            self._any_topic or has_task or len(folded) < 300 or _SOFTWARE.search(folded, 0, 3000)
        ):
            return "not about software engineering"
        return ""


def _having(role: Role, verdicts: Mapping[str, Verdict]) -> tuple[str, ...]:
    """The names with this role, the best supported first."""
    names = (name for name, verdict in verdicts.items() if verdict.role == role)
    return tuple(sorted(names, key=lambda name: (-verdicts[name].strength, name)))
