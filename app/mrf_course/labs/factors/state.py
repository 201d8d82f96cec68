"""Tables multiply into weights, weights sum to Z, and every step is small enough to show."""

import math
import re
from itertools import product
from typing import NamedTuple

import numpy as np
import param

import mrf_core as mrf
from mrf_core import Refusal

from ...experiment import action, parse_setting
from ...experiment.presets import EditableLab, edited, example_setting

MOST_DATA = 100
_TIE = 1e-9


class Row(NamedTuple):
    state: str  # such as "0101"
    entries: tuple[float, ...]  # one from each table
    weight: float
    probability: float


class FactorsState(EditableLab):
    title = "From tables to probabilities"
    summary = "Edit any entry and follow it through the products, Z, the joint and the marginals."
    naming = ("edit", "observe")

    model = example_setting(
        *("people", "students", "edge", "unary", "rows", "triangle", "one-table"),
        *("cliques", "peaks", "one-of-three"),
    )
    evidence = param.String(label="Evidence, such as A=1 B=0")
    temperature = param.Number(default=1.0, bounds=(0.1, 10.0), step=0.1, label="Temperature T")
    data = param.String(label="States to score as data", doc="Whole states, with spaces between them.")

    @param.depends("model", "edits", "evidence", "temperature", "data", watch=True)
    def reset(self) -> None:
        example = edited(self.model, self.edits)
        nodes = "".join(example.places)
        observed, data = _read_evidence(self.evidence, nodes), _read_data(self.data, nodes)
        truth = mrf.exact(example.model().given(observed), temperature=self.temperature)

        self.example, self.nodes, self.observed, self.truth, self._data = (
            example,
            nodes,
            observed,
            truth,
            data,
        )
        self.factor_marginals = {scope: truth.joint(list(scope)) for scope in example.tables}
        self.rows = self._list_rows()

    @action
    def choose(self, model: str) -> None:
        chosen = parse_setting(FactorsState, "model", model)
        self.change({"model": chosen, "edits": "", "evidence": "", "data": ""})

    @action
    def observe(self, node: str) -> None:
        """Go round unobserved, 0 and 1, passing over a value that is impossible."""
        others = {name: value for name, value in self.observed.items() if name != node}
        chances = mrf.exact(self.example.model().given(others)).marginals[node]
        later = [value for value in (0, 1) if value > self.observed.get(node, -1) and chances[value] > 0]
        observed = {**others, node: later[0]} if later else others
        self.change({"evidence": " ".join(f"{name}={value}" for name, value in sorted(observed.items()))})

    @property
    def z(self) -> float:
        return math.exp(self.truth.log_z)

    @property
    def modes(self) -> list[Row]:
        highest = max(row.probability for row in self.rows.values())
        return [row for row in self.rows.values() if row.probability >= highest * (1 - _TIE)]

    @property
    def peaks(self) -> Row | None:
        """Each variable at its own most probable value; None if one of them has no favourite."""
        chances = [self.truth.marginals[node][1] for node in self.nodes]
        if any(abs(chance - 0.5) < _TIE for chance in chances):
            return None
        return self.rows["".join(str(int(chance > 0.5)) for chance in chances)]

    @property
    def log_scores(self) -> tuple[float, float] | None:
        """The logs of the data's product of weights, and of their likelihood."""
        if not self._data:
            return None
        weights = [self.rows[state].weight if state in self.rows else 0.0 for state in self._data]
        score = sum(map(math.log, weights)) if all(weights) else -math.inf
        return score, score - len(weights) * self.truth.log_z

    def _list_rows(self) -> dict[str, Row]:
        """The states that agree with the evidence."""
        joint, rows = self.truth.joint(list(self.nodes)), {}
        tables = {scope: np.asarray(table, float) for scope, table in self.example.tables.items()}
        for values in product(*([self.observed[n]] if n in self.observed else (0, 1) for n in self.nodes)):
            value_of, state = dict(zip(self.nodes, values, strict=True)), "".join(map(str, values))
            entries = tuple(table.item(*map(value_of.__getitem__, scope)) for scope, table in tables.items())
            rows[state] = Row(state, entries, math.prod(entries) ** (1 / self.temperature), joint[values])
        return rows


def _read_evidence(text: str, nodes: str) -> dict[str, int]:
    pair = rf"([{nodes}])\s*[=:]?\s*([01])"
    if re.sub(rf"{pair}|[\s,;]", "", text.upper()):
        raise Refusal(f"“{text[:40]}” is not evidence. Write it like A=1 B=0, using {', '.join(nodes)}.")
    observed: dict[str, int] = {}
    for name, value in re.findall(pair, text.upper()):
        if observed.setdefault(name, int(value)) != int(value):
            raise Refusal(f"The evidence gives {name} both values. Keep one.")
    return observed


def _read_data(text: str, nodes: str) -> list[str]:
    states = re.findall(r"[^\s,;]+", text)
    if len(states) > MOST_DATA:
        raise Refusal(f"That is {len(states):,} states. Score at most {MOST_DATA} at once.")
    for state in states:
        if not re.fullmatch(f"[01]{{{len(nodes)}}}", state):
            raise Refusal(
                f"“{state[:40]}” is not a state. Write a 0 or 1 for each of {', '.join(nodes)}, "
                f"as in {'1'.zfill(len(nodes))}, with spaces between states."
            )
    return states
