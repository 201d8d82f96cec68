"""A table made ready to learn from, and the Python that makes it so again."""

import io
import math
import random
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import mrf_core as mrf
from mrf_core import Refusal, datasets
from mrf_core.model import Variables
from mrf_core.model.variables import listed

from ...experiment.sharing import shared

MIN_ROWS, MAX_COLUMNS, MAX_STATES = 20, 200, 1200
_MOST_ROWS, _FEWEST_ROWS = 10_000, 1000  # of a sample
_WORK = 1_250_000_000  # rows × states², which is what a step of a fit costs
_ENUMERABLE = 2**17  # joint states; up to here even the complete graph has a quick exact likelihood
_OFTEN_BLANK = 0.25  # of a column, as where a form lets some people skip the question
_SHORTEST_STEM, _LONGEST_STEM = 16, 400  # letters of a start that two names share, for it to be cut

Columns = dict[str, list[Any]]


@dataclass(frozen=True, eq=False)
class Survey:
    training: Columns
    held_out: Columns
    tree: mrf.Model
    caption: str
    python: tuple[str, ...]  # lines that define `training` and `held_out`
    remarks: tuple[str, ...] = ()  # on what was left out

    @property
    def variables(self) -> Variables:
        return self.tree.variables

    @cached_property
    def labels(self) -> list[str]:
        """A form starts each question of a grid with the same words, which would be all that fits."""

        def label(number: int, name: str) -> str:
            others = [other for other in self.training if other != name]
            gaps = re.finditer(r"[\W_](?=[^\W_]...)", name[:_LONGEST_STEM])  # keeps “Item 3” rather than “3”
            stems = (name[: gap.end()] for gap in gaps)
            stem = max((s for s in stems if any(other.startswith(s) for other in others)), default="")
            return f"{number}. …{name.removeprefix(stem)}" if len(stem) >= _SHORTEST_STEM else name

        return [label(*each) for each in enumerate(self.training, 1)]

    @property
    def is_wide(self) -> bool:
        return math.prod(self.variables.cardinalities.tolist()) > _ENUMERABLE


def count_rows(columns: Columns) -> int:
    return len(next(iter(columns.values())))


@shared
def votes(party: bool) -> Survey:
    data = datasets.votes()
    parties = data.pop("party")
    python = ["", "data = mrf.datasets.votes()", 'party = data.pop("party")']
    if party:  # last, so that the votes keep their numbers
        data["party"] = parties
        python.append('data["party"] = party')
    return _split(data, datasets.credit("votes"), python, [])


def uploaded(filename: str, content: bytes) -> Survey:
    """Every name in the Python goes through `repr`, so it stays a string whatever it holds."""
    data = mrf.read_csv(io.BytesIO(content))
    if (rows := count_rows(data)) < MIN_ROWS:
        raise Refusal(f"The file has only {rows} of the {MIN_ROWS} rows of answers that the lab needs.")
    python, remarks = ["import random", "", f"data = mrf.read_csv({filename!r})"], []
    if re.search(rb"\bNA\b", content):
        remarks.append("NA counts as no answer. If it is a real one, such as a region, spell it out.")
    # Rows often come in cycles, such as weekdays, with which every fifth row would fall in step.
    order = list(range(rows))
    random.Random(0).shuffle(order)
    python += ["rows = list(zip(*data.values()))", "random.Random(0).shuffle(rows)"]
    whole, data = data, {name: [column[row] for row in order[:_MOST_ROWS]] for name, column in data.items()}
    states, faults = _usable(data, whole)
    width, total = len(states), sum(states.values())
    if width > MAX_COLUMNS or total > MAX_STATES:
        raise Refusal(
            f"The file has {width:,} questions with {total:,} possible answers in all, and the lab takes "
            f"{MAX_COLUMNS} with {MAX_STATES:,}. Delete some columns, or merge rare answers."
        )
    if rows > (taken := min(_MOST_ROWS, max(_FEWEST_ROWS, _WORK // max(total, 1) ** 2))):
        data = {name: column[:taken] for name, column in data.items()}
        faults = _usable(data, whole)[1] | faults
        python.append(f"rows = rows[:{taken}]  # delete this to use all rows")
        remarks.append(f"To stay quick, the lab draws {taken:,} of the {rows:,} rows. Python can take all.")
    python.append("data = dict(zip(data, zip(*rows)))")
    if len(data) - len(faults) < 2:
        raise Refusal(" ".join(["The lab needs two columns of categories.", *faults.values()]))
    if faults:
        python.append(f"data = {{name: data[name] for name in data if name not in {list(faults)!r}}}")
        remarks += [f"Left out. {fault}" for fault in faults.values()]
    data = {name: data[name] for name in data if name not in faults}
    if skipped := [name for name, column in data.items() if column.count(None) > _OFTEN_BLANK * len(column)]:
        remarks.append(
            f"Over {_OFTEN_BLANK:.0%} of the answers are blank in {listed(skipped)}. A blank counts as an "
            "answer that is not known. If it means “does not apply”, write that in."
        )
    return _split(data, filename, python, remarks)


def with_fewer_rows(survey: Survey, which: str) -> Survey:
    """Training on the "whole" rows, which have no gap, or on a "fifth" of them all."""
    rows = list(zip(*survey.training.values(), strict=True))
    if which == "whole":
        rows, kept = [row for row in rows if None not in row], "[row for row in rows if None not in row]"
    else:
        rows, kept = rows[::5], "rows[::5]"
    training = {name: [row[index] for row in rows] for index, name in enumerate(survey.training)}
    for name, column in training.items():
        if {*column, None} != {*survey.training[name], None}:
            raise Refusal(f"That leaves {len(rows):,} rows, in which some answer to “{name}” never occurs.")
    python = "rows = list(zip(*training.values()))", f"training = dict(zip(training, zip(*{kept})))"
    return replace(survey, training=training, tree=mrf.learn(training, "tree"), python=survey.python + python)


def _usable(data: Columns, whole: Columns) -> tuple[dict[str, int], dict[str, str]]:
    """The count of states of each column that can be a variable, and what is wrong with each other."""
    states, faults = {}, {}
    for name, column in datasets.split(data)[0].items():
        try:
            states[name] = int(mrf.learn({name: column}, "tree").variables.cardinalities[0])
        except Refusal as error:
            faults[name] = getattr(error, "faults", str(error))
            if len({*column} - {None}) < 2 <= len({*whole[name]} - {None}):
                faults[name] = f"Column {name!r} varies so rarely that the training rows do not show it."
    return states, faults


def _split(data: Columns, caption: str, python: list[str], remarks: list[str]) -> Survey:
    training, held_out = datasets.split(data)
    python.append("training, held_out = mrf.datasets.split(data)  # every fifth row is held out")
    known = {name: {*column, None} for name, column in training.items()}
    if new := sum(cell not in known[name] for name, column in held_out.items() for cell in column):
        held_out = {name: [x if x in known[name] else None for x in held_out[name]] for name in held_out}
        python.append("held_out = {q: [x if x in training[q] else None for x in held_out[q]] for q in data}")
        remarks.append(f"Held-out answers that no training row gives count as missing: {new:,} of them.")
    return Survey(training, held_out, mrf.learn(training, "tree"), caption, tuple(python), tuple(remarks))
