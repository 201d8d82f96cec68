"""Learn a graph from real answers, and judge it on the people whom it has never seen."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import param

from mrf_core import Refusal
from mrf_core.learning import PenaltyPath

from ...experiment import Clipboard, LabState, action, seed_setting
from ...experiment.sharing import shared
from ...experiment.wording import listed
from . import export, fits
from .data import Survey, count_rows, uploaded, votes, with_fewer_rows
from .fits import NO_EDGES, Fit
from .places import MOST_DRAWN, nearest

LADDER = (NO_EDGES, 0.7, 0.5, 0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.004)
LEAST = LADDER[-1]


class SurveyState(LabState):
    title = "Learning from a survey"
    summary = "Learn who votes with whom in the US House of 1984, or the graph of a CSV file of your own."
    naming = ("choose_edge", "toggle_hidden")

    structure = param.Selector(objects={"Sparse": "sparse", "Tree": "tree"}, label="Graph")
    penalty = param.Number(default=0.2, bounds=(LEAST, NO_EDGES), step=0.002, label="Penalty λ")
    rows = param.Selector(
        objects={"All": "all", "No gaps": "whole", "A fifth": "fifth"}, label="Training rows"
    )
    party = param.Boolean(default=False, label="Include the party")
    edge = param.String(default="4-5", doc="Two columns, counted from 1. The edge's table is shown.")
    member = param.Integer(default=1, bounds=(1, 2000), label="Held-out row")
    hidden = param.String(doc="The columns to predict, counted from 1, with commas between.")
    seed = seed_setting()

    uploaded: Survey | None = None
    _awaits_best = False  # a new upload takes the cross-validated penalty, unless the reader sets one

    @property
    def not_in_link(self) -> str:
        return listed(
            bool(self.uploaded) and "your file", bool(self.jobs) and not self.running and "the pause"
        )

    @property
    def subject(self) -> list[str]:
        return list(self.survey.variables)

    @param.depends("rows", "party", "seed", watch=True)
    def reset(self) -> None:
        survey = self.uploaded or votes(self.party)
        self.survey = survey if self.rows == "all" else self._call(with_fewer_rows, survey, self.rows)
        self.tree = self._call(fits.fit, self.survey, None, self.seed)
        self.scores: dict[float, tuple[float, float]] = {}  # training and held out, by penalty
        self.best: float | None = None
        self._path: PenaltyPath | None = None
        self._sparse: tuple[float, Fit] | None = None
        chance = count_rows(self.survey.training) ** -0.5
        # Far below chance, a wide survey's graph is complete, and slow to fit.
        self.least = round(0.7 * chance, 3) if self.survey.is_wide else LEAST
        self._score(NO_EDGES)
        self._refit()

    @param.depends("penalty", "structure", watch=True)
    def _follow_penalty(self) -> None:
        self._awaits_best = False
        self._refit()

    def _refit(self) -> None:
        """The votes are quick to fit. An upload's last graph stays on show until the next is ready."""
        if not self.uploaded:
            self._fit_chosen()
        self._follow_choices()
        self.running = bool(self.jobs)

    @param.depends("edge", "member", "hidden", watch=True)
    def _follow_choices(self) -> None:
        if not re.fullmatch(r"([0-9]{1,3}-[0-9]{1,3})?", self.edge):
            raise Refusal("An edge is two column numbers, such as 4-5.")
        if not re.fullmatch(r"([0-9]{1,3}(,[0-9]{1,3})*)?", self.hidden):
            raise Refusal("The hidden answers are column numbers, such as 4,5,12.")
        self.rest()

    @property
    def jobs(self) -> list[Callable[[], object]]:
        """What is left to do, the most wanted first. Cross-validation is one job of several steps."""
        validation = [self._cross_validate] if self.best is None else []
        due = self.structure == "sparse" and self.shown_penalty != self._wanted
        chosen = [self._fit_chosen] if due else []
        rungs = [partial(self._score, each) for each in self.ladder if each not in self.scores]
        return [*validation, *chosen, *rungs] if self._awaits_best else [*chosen, *rungs, *validation]

    @property
    def ladder(self) -> list[float]:
        return [*(penalty for penalty in LADDER if penalty > self.least), self.least]

    def step(self) -> None:
        for job in self.jobs[:1]:
            job()
        self.running = bool(self.jobs)

    @property
    def shown_penalty(self) -> float | None:
        """None for the tree, which also stands in until an upload's first sparse graph is ready."""
        return self._sparse[0] if self._sparse and self.structure == "sparse" else None

    @property
    def fit(self) -> Fit:
        return self._sparse[1] if self._sparse and self.structure == "sparse" else self.tree

    @property
    def pair(self) -> tuple[int, int]:
        """The columns of `edge`, counted from 0; or the tree's first edge, if it names no two."""
        ends = sorted(self._columns(self.edge))
        return (ends[0], ends[1]) if len(ends) == 2 else next(iter(self.tree.edges))

    @cached_property
    def order(self) -> list[int]:
        """The columns, nearest to the chosen edge first. Only the first of a wide survey are drawn."""
        return nearest(self.tree.edges, self.pair)

    @property
    def drawn(self) -> list[int]:
        return self.order[:MOST_DRAWN]

    @property
    def person(self) -> int:
        """`member`, which wraps round."""
        return (self.member - 1) % count_rows(self.survey.held_out) + 1

    @property
    def answers(self) -> dict[str, Any]:
        return {name: column[self.person - 1] for name, column in self.survey.held_out.items()}

    @property
    def hidden_columns(self) -> set[int]:
        return self._columns(self.hidden)

    @cached_property
    def prediction(self) -> tuple[Any, bool]:
        answers, hidden = self.answers, self.hidden_columns
        unknown = {name for index, name in enumerate(answers) if index in hidden or answers[name] is None}
        return fits.predict(self.fit.model, answers, unknown, self.seed)

    @cached_property
    def builder(self) -> tuple[str, int]:
        return export.to_builder(self.survey, self.fit, self.tree, self.order)

    @action
    def choose_edge(self, edge: str) -> None:
        self.change({"edge": edge})

    @action
    def toggle_hidden(self, column: int) -> None:
        self.change({"hidden": ",".join(str(index + 1) for index in sorted(self.hidden_columns ^ {column}))})

    @action
    def hide_all(self, hide: bool) -> None:
        self.hidden = ",".join(map(str, range(1, len(self.survey.variables) + 1))) if hide else ""

    @action
    def next_member(self, step: int) -> None:
        self.member = (self.person - 1 + step) % count_rows(self.survey.held_out) + 1

    @action
    def use_best(self) -> None:
        if self.best is None:
            raise Refusal("Cross-validation has not finished. Press Continue, and wait for it.")
        self.change({"penalty": max(self.best, LEAST), "structure": "sparse"})

    @action
    def upload(self, file: bytes, filename: str) -> None:
        self._open(uploaded(filename, file))
        self.notice = " ".join(self.survey.remarks[:3]) + " …" * (len(self.survey.remarks) > 3)

    @action
    def use_votes(self) -> None:
        self._open(None)

    @action
    def copy_python(self) -> Clipboard:
        return Clipboard(export.to_python(self.survey, self.shown_penalty, self.seed))

    @property
    def _wanted(self) -> float:
        return max(self.penalty, self.least)

    def _open(self, survey: Survey | None) -> None:
        self.uploaded, self._awaits_best = survey, survey is not None
        with param.discard_events(self):
            self.param.update(rows="all", edge="", member=1, hidden="")
        self.reset()

    def _columns(self, text: str) -> set[int]:
        return {int(number) - 1 for number in re.findall("[0-9]+", text)} & set(
            range(len(self.survey.variables))
        )

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A class shares the work on the votes. Nothing made of an upload leaves its reader's lab."""
        return (function if self.uploaded else shared(function))(*arguments)

    def _score(self, penalty: float) -> Fit:
        fit = self._call(fits.fit, self.survey, penalty, self.seed)
        if penalty in self.ladder:
            self.scores[penalty] = fit.training, fit.held_out
        return fit

    def _fit_chosen(self) -> None:
        self._sparse = self._wanted, self._score(self._wanted)
        if self.uploaded and not self.edge and (edges := self._sparse[1].edges):
            a, b = max(edges, key=lambda edge: fits.strength(edges[edge]))  # the tree's first may be no edge
            self.edge = f"{a + 1}-{b + 1}"
        self.rest()

    def _cross_validate(self) -> None:
        if not self.uploaded:
            self.best = _cross_validated(self.survey, self.seed).best
            return
        self._path = path = self._path or PenaltyPath(self.survey.training, self.seed)
        path.step()
        if path.done:
            self.best, self._path = path.best, None
            if self._awaits_best:
                self.penalty = max(path.best, LEAST)


@shared
def _cross_validated(survey: Survey, seed: int) -> PenaltyPath:
    return PenaltyPath(survey.training, seed).run()
