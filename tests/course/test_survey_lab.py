"""The survey lab's numbers, its exports, and what it makes of an upload."""

import csv
import io
import random
from itertools import product

import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.experiment import drawing_link, sharing
from mrf_course.experiment.drawing import short_names
from mrf_course.labs.survey import fits
from mrf_course.labs.survey.places import places
from mrf_course.labs.survey.state import SurveyState
from mrf_course.runtime import LabSession
from support.labs import finished, next_frame

NASTY = ["<script>alert(1)</script>", 'it\'s "x"); import os #\\', "a long name that the builder must cut, 1"]
NASTY.append(NASTY[-1].replace("1", "2"))


def chain(rows, columns, states, gaps=0.05):
    """Each answer copies the last, half of the time."""
    rng = np.random.default_rng(0)
    table = rng.integers(1, states + 1, (columns, rows))
    for column in range(1, columns):
        table[column] = np.where(rng.random(rows) < 0.5, table[column - 1], table[column])
    return np.where(rng.random(table.shape) < gaps, None, table).tolist()


def saved(columns):
    csv.writer(file := io.StringIO()).writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue().encode()


def run_python(state):
    exec(state.copy_python().text, names := {})
    return names


def test_the_baselines_are_the_published_ones_and_cross_validation_beats_them():
    state = finished(SurveyState())
    assert (state.tree.held_out, state.scores[1][1]) == pytest.approx((-6.5054, -10.2591), abs=1e-3)
    state.use_best()
    assert state.fit.held_out > -6.25
    assert 15 < len(state.fit.edges) < 120


@pytest.mark.parametrize(
    "settings", [{"rows": "whole", "party": True}, {"rows": "fifth", "structure": "tree"}]
)
def test_the_python_repeats_the_votes(settings):
    state = SurveyState(**settings, seed=3)
    names = run_python(state)
    assert mrf.log_likelihood(names["model"], names["held_out"]) == state.fit.held_out


def test_predictions_and_the_builder_agree_with_the_joint():
    state = SurveyState(hidden="4,5")
    model, answers = state.fit.model, list(state.answers.values())
    unknown = [3, 4, answers.index(None)]
    rows = np.tile([answer == "y" for answer in answers], (8, 1)).astype(int)
    rows[:, unknown] = list(product([0, 1], repeat=3))
    weights = np.exp([-model.energy(row) for row in rows])
    assert state.prediction[0]["el-salvador-aid"][1] == pytest.approx(weights @ rows[:, 4] / weights.sum())
    opened = drawing_link.decode(state.builder[0]).model()
    assert mrf.exact(opened).marginals.array == pytest.approx(mrf.exact(model).marginals.array, abs=1e-4)


def test_an_upload_names_what_it_leaves_out_and_stays_text_and_private(tmp_path, monkeypatch):
    columns = dict(zip(NASTY, chain(300, 4, 3), strict=True))
    order = list(range(300))
    random.Random(0).shuffle(order)
    columns[NASTY[0]][order[4]] = 9  # only in a held-out row
    content = saved({"id": range(300), **columns, "height": np.linspace(1, 2, 300), "year": [1984] * 300})
    session = LabSession("survey")
    state, kept = session.state, set(sharing._results)
    state.upload(content, "it's.csv")
    for words in "'id' looks like an id", "'height' looks continuous", "'year' is constant":
        assert words in state.notice
    assert finished(state).shown_penalty == state.best
    assert set(state.fit.edges) >= {(0, 1), (1, 2), (2, 3)}
    assert "<script>" not in "".join(item.get("html", "") for item in next_frame(session)["items"])
    assert set(sharing._results) <= kept
    assert len(drawing_link.decode(state.builder[0]).variables) == 4

    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.csv").write_bytes(content)
    names = run_python(state)
    assert list(names["model"].variables) == NASTY
    assert mrf.log_likelihood(names["model"], names["held_out"]) == state.fit.held_out


@pytest.mark.parametrize("rows", [1500, 30_000])
def test_rows_that_come_in_cycles_are_sampled_and_held_out_fairly(tmp_path, monkeypatch, rows):
    content = saved({"wave": np.arange(rows) % 3, "day": np.arange(rows) % 5})
    state = SurveyState(structure="tree")
    state.upload(content, "panel.csv")
    for part in state.survey.training, state.survey.held_out:
        for name, count in ("wave", 3), ("day", 5):
            error = (count * len(part[name])) ** -0.5
            assert np.bincount(part[name]) / len(part[name]) == pytest.approx(
                [1 / count] * count, abs=4 * error
            )
    monkeypatch.chdir(tmp_path)
    (tmp_path / "panel.csv").write_bytes(content)
    assert run_python(state)["held_out"] == state.survey.held_out


def test_a_question_that_many_skipped_is_named():
    state = SurveyState(structure="tree")
    state.upload(
        b"smokes,daily,brand\n" + b"no,,\nno,,\nno,,a\nyes,few,b\nyes,many,a\nyes,few,a\n" * 8, "x.csv"
    )
    assert "blank in 'daily', 'brand'." in state.notice
    state.upload(saved(dict(zip("AB", chain(200, 2, 3), strict=True))), "x.csv")
    assert not state.notice


def test_a_column_is_called_constant_only_if_it_is():
    columns = {f"rare {row}": np.arange(20) == row for row in range(20)}
    state = SurveyState(structure="tree")
    state.upload(saved(columns), "x.csv")
    assert ["varies so rarely" in remark for remark in state.survey.remarks] == [True] * 4  # those held out


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": "yn" * 4, "b": "ny" * 4}, "only 8 of the 20 rows"),
        ({"a": "yn" * 20, "id": range(100, 140)}, "two columns of categories.*id"),
        ({f"q{i}": "yn" * 20 for i in range(201)}, "201 questions"),
    ],
)
def test_a_refused_upload_changes_nothing(columns, cause):
    state = SurveyState()
    with pytest.raises(mrf.Refusal, match=cause):
        state.upload(saved(columns), "x.csv")
    assert len(state.survey.variables) == 16 and not state.uploaded


def test_a_wide_survey_gives_the_builder_a_true_conditional():
    state = SurveyState(structure="tree")
    state.upload(saved({f"q{i}": column for i, column in enumerate(chain(600, 40, 9))}), "x.csv")
    opened = drawing_link.decode(state.builder[0]).model()
    assert state.survey.is_wide and 1 < len(opened.variables) < 40
    others = {name: column for name, column in state.survey.training.items() if name not in opened.variables}
    commonest = {name: max(filter(None, column), key=column.count) for name, column in others.items()}
    truth = mrf.exact(state.fit.model.given(commonest)).marginals
    for name in opened.variables:
        assert mrf.exact(opened).marginals[name] == pytest.approx(truth[name], abs=1e-4)


def test_a_wide_survey_draws_both_ends_of_the_chosen_edge():
    state = SurveyState(structure="tree")
    names = [f"Please rate each of these [Item {i}]" for i in range(40)]
    state.upload(saved(dict(zip(names, chain(600, 40, 9), strict=True))), "x.csv")
    state.choose_edge("1-40")
    assert {0, 39} < set(places(state.tree.edges, state.drawn)) == set(state.drawn)
    assert state.survey.labels[3] == "4. …Item 3]"


def test_the_score_of_a_wide_survey_sums_its_gaps_out():
    data = dict(zip("abcd", chain(1000, 4, 3, gaps=0.2), strict=True))
    model = mrf.learn(data, "tree")
    whole = mrf.log_likelihood(model, data)
    truth = sum(whole - mrf.log_likelihood(model, data, hidden=[name]) for name in data)
    assert fits._pseudo_likelihood(model, data) == pytest.approx(truth, abs=0.02)


def test_the_questions_of_a_grid_are_told_apart_and_an_upload_opens_on_its_strongest_edge():
    names = ["Age", *(f"How much do you agree? [I like {what}]" for what in ("maths", "music", "tea"))]
    columns = chain(200, 4, 2)
    columns[3] = columns[2][:180] + columns[3][180:]
    state = SurveyState()
    state.upload(saved(dict(zip(names, columns, strict=True))), "form.csv")
    finished(state)
    assert state.survey.labels == ["Age", "2. …maths]", "3. …music]", "4. …tea]"]
    assert state.pair == (2, 3)


def test_long_answers_keep_the_words_that_tell_them_apart():
    answers = [f"I would describe myself as being {age}" for age in ("18-24", "25-34")]
    assert short_names(answers) == ("…18-24", "…25-34")
