"""One reviewer's work: which paper comes next, and saving and undoing what they decide."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from survey.errors import SurveyError
from survey.papers import Conflict, Paper, StrPath, Survey
from survey.reading.records import title_key
from survey.reading.sheets import column_name
from survey.review.applying import BY_A_PERSON, DEFERRED
from survey.review.combining import assign, combine, opinions, spellings_of
from survey.review.decisions import (
    CIRCUMSTANCES,
    COLUMNS,
    FIELD,
    RESOLVING,
    Decision,
    open_decisions,
    own_fields,
    parse_decision,
    read_decisions,
)
from survey.review.directory import Directory, search
from survey.review.logbook import Logbook, one_line
from survey.scope import is_out_of_scope

RANKED, CLOSE_CALLS, DECIDED = "ranked", "close calls", "decided"
QUEUES = (RANKED, CLOSE_CALLS, DEFERRED, RESOLVING, DECIDED)


class Review:
    """A review of a survey that was made without decisions. Use it from one thread at a time.

    The reviewer sees only their own `file` and the files in `decisions`. With `sample`, they get
    that many papers, which are the same for everyone who gives the same `seed`.
    """

    def __init__(
        self,
        survey: Survey,
        reviewer: str,
        file: StrPath,
        *,
        decisions: Iterable[StrPath] = (),
        sample: int | None = None,
        seed: int = 0,
        fields: Iterable[str] = (),
    ) -> None:
        from survey.review.learning import Learner

        self.survey, self.reviewer, self.file = survey, one_line(reviewer), Path(file)
        self._logbook = Logbook(self.file)
        self._papers = list(survey.papers)
        self._places = {paper.id: place for place, paper in enumerate(survey.papers)}
        self._spellings = spellings_of(survey)
        self._rows: dict[int, list[Decision]] = defaultdict(list)
        self._own: list[tuple[int | None, Decision]] = []  # None: about a paper that is not here
        self._fields = {column_name(name): one_line(name) for name in fields}
        self.warnings = self._load([Path(path) for path in decisions])

        places = [i for i, paper in enumerate(survey.papers) if not is_out_of_scope(paper)]
        if not places:
            raise SurveyError("There is no paper to review. Check --years and --main-track.")
        self.is_sample = sample is not None and sample < len(places)
        self._offered = set(sorted(places, key=lambda i: _lot(survey.papers[i], seed))[:sample])
        self._queues: dict[str, set[int]] = {queue: set() for queue in QUEUES}
        self._verdicts: dict[int, bool] = {}
        self._conflicts: dict[int, list[Conflict]] = {}
        for place in range(len(self._papers)):
            self._update(place)
        self._learner = Learner(survey.papers)
        self._learn()
        self._learner.wait(None)

    @property
    def fields(self) -> list[str]:
        """The names of the reviewers' own fields."""
        return list(self._fields.values())

    def paper(self, name: str) -> Paper:
        """The paper with this id, as decided so far."""
        return self._papers[self._place(name)]

    def conflicts(self, name: str) -> list[Conflict]:
        return self._conflicts.get(self._place(name), [])

    def opinions(self, name: str) -> dict[str, Paper]:
        """The paper as each reviewer saw it, before any resolution."""
        place = self._place(name)
        return opinions(self.survey.papers[place], self._rows[place], self._spellings)

    def queue(self, name: str, most: int | None = None) -> list[Paper]:
        """The papers that wait in a queue, the next one first. "decided" has the latest first."""
        if name not in QUEUES:
            raise SurveyError(f"There is no queue '{name}'. Choose from {', '.join(QUEUES)}.")
        waiting = self._queues[name]
        if name == RANKED:
            order = self._learner.best(waiting, most)
        elif name == DECIDED:
            latest = (place for place, _ in reversed(self._own) if place in waiting)
            order = [place for place in dict.fromkeys([*latest, *waiting]) if place is not None]
        else:
            order = sorted(waiting)
        return [self._papers[place] for place in order[:most]]

    def search(self, words: str) -> list[Paper]:
        """The papers that have all of these words in their title, authors, DOI or id."""
        return search((self._papers[place] for place in sorted(self._offered)), words)

    def sizes(self) -> dict[str, int]:
        """The number of papers in each queue, in all, and included by a person."""
        sizes = {queue: len(places) for queue, places in self._queues.items()}
        return {**sizes, "papers": len(self._offered), "included": sum(self._verdicts.values())}

    def reasons(self) -> list[str]:
        """The reviewer's reasons to exclude, in the order of their first use."""
        cells = (row.cells for _, row in self._own if row.cells.get("status") == "excluded")
        return [r for r in Counter(c.get("reason") for c in cells) if r and r != BY_A_PERSON]

    def p_value(self) -> float | None:
        """Below 0.05, 95% of the relevant records have been found. None for a sample."""
        return None if self.is_sample else self._learner.p_value

    def decide(self, name: str, cells: Mapping[str, str], queue: str = "") -> Paper:
        """Save a decision: cells as in a decisions file, and the queue that offered the paper."""
        place = self._place(name)
        paper = self.survey.papers[place]
        if any(conflict.resolution is None for conflict in self.conflicts(name)) or any(
            row.queue == RESOLVING for row in self._rows[place]
        ):
            queue = RESOLVING
        elif queue == RESOLVING:
            queue = ""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        noted = zip(
            CIRCUMSTANCES, (paper.title, self.reviewer, paper.basis, queue, now), strict=True
        )
        row = {self._column(column): one_line(cell) for column, cell in cells.items()}
        row |= {"paper": paper.id, **dict(noted)}
        fields = own_fields(list(row))
        named = {column_name(column): cell for column, cell in row.items()}
        decision = parse_decision("This decision", self.reviewer, named, fields)
        self._logbook.add(row)
        self._fields |= {column_name(field): field for field in fields.values()}
        self._own.append((place, decision))
        self._rows[place].append(decision)
        self._update(place)
        self._learn()
        return self._papers[place]

    def undo(self) -> Paper | None:
        """Take back the latest decision, even one from an earlier sitting. Returns its paper."""
        place = self._own[-1][0] if self._own else None
        if place is None:
            return None
        self._logbook.remove_last()
        self._own.pop()
        self._rows[place].pop()
        self._update(place)
        self._learn()
        return self._papers[place]

    def _place(self, name: str) -> int:
        if name not in self._places:
            raise SurveyError(f"No paper here has the id '{name}'.")
        return self._places[name]

    def _column(self, column: str) -> str:
        """A field keeps the spelling that it was first given."""
        name = one_line(column.removeprefix(FIELD))
        if column.startswith(FIELD) and column_name(name):
            return FIELD + self._fields.get(column_name(name), name)
        if column not in COLUMNS:
            raise SurveyError(f"'{column}' is not a label. A field's name needs a letter or digit.")
        return column

    def _load(self, others: Sequence[Path]) -> list[str]:
        directory = Directory(self.survey.papers)
        sheets = [open_decisions(p) for p in others if p.resolve() != self.file.resolve()]
        own = [open_decisions(self.file)] if self.file.exists() else []
        decisions, warnings = read_decisions(sheets + own, directory)
        mine = decisions[len(decisions) - sum(len(sheet.rows) for sheet in own) :]
        if stranger := next((row.reviewer for row in mine if row.reviewer != self.reviewer), None):
            raise SurveyError(f"{self.file} holds the decisions of {stranger}. Give another file.")
        assigned, unknown = assign(decisions, directory)
        self._rows.update(assigned)
        places = {id(row): place for place, rows in assigned.items() for row in rows}
        self._own = [(places.get(id(row)), row) for row in mine]
        names = (
            name for sheet in reversed(sheets + own) for name in own_fields(sheet.header).values()
        )
        self._fields |= {column_name(name): name for name in names}
        return warnings + unknown

    def _update(self, place: int) -> None:
        rows = self._rows.get(place, [])
        paper, conflicts = combine(self.survey.papers[place], rows, self._spellings)
        self._papers[place], self._conflicts[place] = paper, conflicts
        if place not in self._offered:
            return
        is_decided = "status" in paper.decided
        bases = [row.basis for row in rows if "status" in row.cells]
        # A record that was kept on its abstract is due again once its PDF has come.
        if paper.status == "included" and paper.basis == "full text" and bases and all(bases):
            is_decided &= "full text" in bases
        is_disputed = any(conflict.resolution is None for conflict in conflicts)
        is_deferred = DEFERRED in paper.close_calls
        for queue, belongs in {
            RANKED: not (is_decided or is_deferred or is_disputed),
            CLOSE_CALLS: bool(paper.close_calls) and not (is_deferred or is_disputed),
            DEFERRED: is_deferred,
            RESOLVING: is_disputed,
            DECIDED: is_decided,
        }.items():
            (self._queues[queue].add if belongs else self._queues[queue].discard)(place)
        self._verdicts.pop(place, None)
        if "status" in paper.decided:
            self._verdicts[place] = paper.status == "included"

    def _learn(self) -> None:
        offered = (place for place, row in self._own if row.queue == RANKED and place is not None)
        unread = len(self._offered) - len(self._verdicts)
        self._learner.learn(dict(self._verdicts), list(dict.fromkeys(offered)), unread)


def _lot(paper: Paper, seed: int) -> bytes:
    """By the title, so that a sample does not depend on the order or the names of files."""
    name = f"{seed} {title_key(paper.title) or paper.id}"
    return hashlib.sha256(name.encode(errors="replace")).digest()
