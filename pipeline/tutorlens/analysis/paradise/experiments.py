"""What an experiment is: a question, and the rows that train and test its model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from tutorlens.analysis.paradise.results import Heading
from tutorlens.analysis.paradise.sample import (
    FEWEST_STUDENTS,
    NOT_IN_TEST,
    Question,
    Sample,
    draw_sample,
)
from tutorlens.analysis.paradise.study_rows import StudyData, StudyRows
from tutorlens.analysis.paradise.variables import DERIVED, GROUPS, POSTTEST, PRETEST
from tutorlens.errors import TutorlensError
from tutorlens.schema.model_tables import Kind
from tutorlens.stats.stepwise import Integers


@dataclass(frozen=True)
class RowSet:
    """`identity` tells sets apart even where corpora are so named that their labels agree."""

    label: str
    rows: Integers
    identity: tuple[str, ...]


@dataclass(frozen=True)
class Experiment:
    """`to_estimate` are rows without the target, for which every candidate must be known.

    `named` has the columns of each candidate or group that the study asked for by name.
    `obstacle` says why the design cannot be carried out.
    """

    kind: Kind
    data: StudyRows
    question: Question
    train: RowSet
    test: RowSet | None = None
    paper_table: int | None = None
    name: str | None = None
    to_estimate: Integers | None = None
    named: Mapping[str, list[str]] = field(default_factory=dict)
    obstacle: str | None = None

    @property
    def heading(self) -> Heading:
        test = self.test.label if self.test else None
        target, name = self.question.target, self.name or self.kind
        return Heading(
            target, self.data.unit, self.train.label, test, name, self.kind, self.paper_table
        )

    def sample(self) -> Sample:
        if self.obstacle:
            raise TutorlensError(self.obstacle)
        data = self.data.with_outliers if self.kind == "outliers_kept" else self.data.observations
        scored = self.to_estimate
        if self.test:
            scored = data.complete(self.test.rows, self.question.needed)[0]
        return draw_sample(data, self.question, self.train.rows, scored, FEWEST_STUDENTS)

    def set_aside(self, sample: Sample) -> dict[str, str]:
        """The reasons for each of `named` that left the selection nothing to choose."""
        reasons, found = sample.accounts.set_aside, {}
        for name, columns in self.named.items():
            others = [column for column in columns if column not in self.question.forced]
            if (others or not columns) and not set(others) & set(sample.names):
                why = dict.fromkeys(reasons.get(column, DERIVED) for column in others)
                found[name] = " or ".join(why) or "not collected"
        return found

    def model_name(self, sample: Sample) -> str:
        """A safe file name, the same from night to night and for experiments that share a model."""
        target = self.question.target
        unit = ["by", "dialogue"] if self.data.unit == "dialogue" else []
        if self.kind == "everyone" and re.fullmatch("[a-z0-9_]{1,60}", target):
            return "-".join([target, *unit])
        lacking = [name for name, why in sample.accounts.set_aside.items() if why == NOT_IN_TEST]
        identity = (target, unit, self.train.identity, self.name, lacking)
        words = re.findall("[a-z0-9_]+", f"{target} {self.name or self.train.label}".lower())
        digest = sha256(ascii(identity).encode()).hexdigest()[:10]
        return "-".join(filter(None, ["-".join(words)[:60], *unit, digest]))


def everyone(data: StudyRows, label: str = "all") -> RowSet:
    return RowSet(label, np.arange(len(data.table)), (label,))


def default_forced(data: StudyRows, target: str) -> tuple[str, ...]:
    """The pretest, for the posttest, unless no student has both."""
    if target != POSTTEST:
        return ()
    return () if np.isnan(data.load(PRETEST) + data.load(POSTTEST)).all() else (PRETEST,)


def default_candidates(study: StudyData, data: StudyRows, affect: bool) -> list[str]:
    groups = [group for group in GROUPS if affect or group != "affect"]
    return [*study.variables.in_groups(groups), *(["dialogues"] if data.per_dialogue else [])]


def pose(
    study: StudyData, data: StudyRows, target: str, forced: tuple[str, ...], offered: list[str]
) -> Question:
    """The question of predicting `target`, without the candidates that would give it away."""
    others = [name for name in dict.fromkeys(offered) if name not in (target, *forced)]
    withheld = {name: DERIVED for name in others if study.variables.overlap(name, target)}
    candidates = tuple(name for name in others if name not in withheld)
    for name in (target, *forced, *candidates):
        data.load(name)
    return Question(target, forced, candidates, study.settings.models, withheld)
