import base64
import io
import math
import random
import re
import zlib
from itertools import combinations
from urllib.parse import parse_qsl

import htpy as h
import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.experiment import drawing_link as link
from mrf_course.experiment.drawing import Drawing, Factor, Variable
from mrf_course.labs.builder.answers import METHODS
from mrf_course.labs.builder.picture import picture
from mrf_course.labs.builder.state import MAX_UNDO, BuilderState
from mrf_course.labs.survey.state import SurveyState
from mrf_course.runtime import LabSession, Move
from support.labs import next_frame
from support.oracle import enumerate_model, random_model
from support.reference import REFERENCE, needs_reference

# Readers keep links. Never change these two; only add to them.
KEPT_LINK = (
    "1.eJyLjo5WCkrMzFN4NKNJSSdaKS9fSUepMrVYKVbH0EDH1EAnrzQnJxYo4QSSNQBKGgKx"
    "EVDaEixtFAuUjI421DEA0oZ6QAEgNgBiEzBtqmOoZxoLBADlDBpu"
)
KEPT_PRESETS = {"blank": 2, "people": 61_361_250, "students": 7_201_840, "chain": 200, "triangle": 28}


def uai(model):
    mrf.write_uai(model, file := io.BytesIO())
    return file.getvalue()


def opened(content, **settings):
    state = BuilderState(**settings)
    state.open_model(content)
    return state


def packed(content):
    return "1." + base64.urlsafe_b64encode(zlib.compress(content)).decode()


def z_of(state):
    return math.exp(state.answers.truth.exact.log_z)


def shown(session):
    frame = next_frame(session)
    assert not frame["notice"]
    return "".join(item.get("html", "") for item in frame["items"])


def test_links_of_version_1_still_open():
    state = BuilderState(model=KEPT_LINK)
    assert state.drawing == Drawing(
        (Variable("Rain ☂", ("no", "yes"), 10, 50), Variable("B", ("0", "1", "2"), 90, 50, 2)),
        (Factor((1, 0), (1, 2, 0, 4, 0.5, 1.5)),),
    )
    assert state.answers.truth.exact.marginals["Rain ☂"] == pytest.approx([0.25, 0.75])
    assert {name: z_of(BuilderState(model=name)) for name in KEPT_PRESETS} == pytest.approx(KEPT_PRESETS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KEPT_LINK[:-6], "cut short"),
        ("1.é", "damaged"),
        ("2.abc", "newer version"),
        ("nonsense", "no model called"),
        (link.TOO_LARGE, "UAI file"),
        (packed(b" " * 2**21 + b'[[["A",["0"],0,0,null]],[]]'), "damaged"),
        (packed(b"[" * 100_000), "damaged"),
        (packed(b'[[["A",["0"],0,0,null]],[[[1],[1]]]]'), "distinct variables"),
        (packed(b'[[["A",["0"],0,0,null]],[[[0],[NaN]]]]'), "An entry must"),
        (packed(b'[[["A",["0"],0,0,3]],[]]'), "no state 3"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_model_setting_names_its_cause_and_changes_nothing(text, cause):
    state = BuilderState(model="chain")
    with pytest.raises(ValueError, match=cause):
        state.change({"model": text})
    assert (state.model, state.past, z_of(state)) == ("chain", (), pytest.approx(200))


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_keep_answers_link_python_and_history_true(seed):
    rng, state = random.Random(seed), BuilderState(model="triangle", temperature=1.5)
    first = state.drawing

    def add_factor(*_):
        state.pick(True)
        count = len(state.drawing.variables)
        for index in rng.sample(range(count), min(count, rng.randint(1, 3))):
            state.select_variable(index)
        state.add_factor()

    def set_entry(_, factor):
        if state.drawing.factors:
            place = rng.randrange(len(state.drawing.factors[factor].entries))
            state.set_entry(factor, place, rng.choice(["7", "0,5", "2/3", "1e-3"]))

    moves = [
        lambda v, f: len(state.drawing.variables) < 6 and state.add_variable(),
        lambda v, f: len(state.drawing.variables) > 2 and state.remove_variable(v),
        lambda v, f: state.set_states(v, rng.choice(["1", "3", "no, yes", "1 0"])),
        lambda v, f: state.observe(v, rng.randint(-1, 0)),
        lambda v, f: state.move(v, rng.random(), rng.random()),
        *[add_factor, set_entry, set_entry] * 2,
    ]
    for _ in range(40):
        drawing = state.drawing
        rng.choice(moves)(rng.randrange(len(drawing.variables)), rng.randrange(len(drawing.factors) or 1))
        assert link.decode(state.model) == state.drawing
        exec(state.copy_python().text, script := {})
        truth, ours = enumerate_model(script["model"], 1.5), state.answers.truth
        assert ours.exact.log_z == pytest.approx(truth.log_z) == script["result"].log_z
        assert ours.exact.marginals.flat == pytest.approx(np.concatenate(list(truth.marginals.values())))
        assert ours.probability(ours.mode) == pytest.approx(truth.joint.max())
    last = state.drawing
    assert z_of(opened(state.save().content, temperature=1.5)) == pytest.approx(z_of(state))
    for _ in range(40):
        state.undo()
    assert (state.drawing, state.model) == (first, "triangle")
    for _ in range(40):
        state.redo()
    assert state.drawing == last


def test_entries_and_evidence_follow_their_states():
    state = BuilderState(model="peaks")
    state.set_states(1, "no; yes")
    state.observe(1, 1)
    state.set_states(1, "yes, maybe, no")
    assert state.drawing.factors[0].entries == (1, 1, 40, 30, 1, 29)
    assert z_of(state) == pytest.approx(31)


@pytest.mark.parametrize(
    ("states", "entries", "observed"),
    [
        ("1, 2", (40, 1, 29, 30), 1),
        ("-1, 0", (40, 1, 29, 30), 1),
        ("1, 2, 3", (40, 1, 1, 29, 30, 1), 1),
        ("1, 0", (1, 40, 30, 29), 0),
        ("-1, 0, 1", (1, 40, 1, 1, 29, 30), 2),
        ("1,", (1, 30), 0),
    ],
)
def test_renaming_states_loses_no_entry(states, entries, observed):
    state = BuilderState(model="peaks")
    state.observe(1, 1)
    state.set_states(1, states)
    assert (state.drawing.factors[0].entries, state.drawing.variables[1].observed) == (entries, observed)


def test_free_play_and_each_task_keep_their_own_model():
    state = BuilderState(model="edge", temperature=2.0)
    state.set_entry(0, 0, "7")
    own = state.drawing
    state.choose_task("icm")
    for entry in range(MAX_UNDO + 1):
        state.set_entry(0, 3, str(entry + 9))
    state.choose_task("mode")
    state.choose_task("none")
    assert (link.decode(state.model), state.drawing, state.temperature) == (own, own, 2)
    assert z_of(state) == pytest.approx(7**0.5 + 2 + 3**0.5)
    state.choose_task("icm")
    assert state.verdict.solved


def test_a_preset_that_replaces_the_readers_model_says_how_to_get_it_back():
    state = BuilderState()
    state.choose("edge")
    assert not state.notice
    state.set_entry(0, 0, "7")
    own = state.drawing
    state.choose("blank")
    assert "Undo" in state.notice
    state.undo()
    assert state.drawing == own


def test_saved_evidence_can_be_changed_when_it_is_reopened():
    state = BuilderState(model="peaks")
    state.observe(0, 0)
    state.observe(1, 1)
    state = opened(state.save().content)
    assert (state.drawing.evidence, z_of(state)) == ({"0": "0", "1": "1"}, pytest.approx(1))
    state.open_evidence(b"1 0 1")  # the model's file still fixes the other variable
    assert z_of(state) == pytest.approx(30)
    state.observe(1, 0)
    assert z_of(state) == pytest.approx(29)
    state.observe(0, -1)
    assert z_of(state) == pytest.approx(69)


def test_a_users_model_is_shown_with_its_names_states_and_evidence():
    model = mrf.Model({"Rain": ["no", "yes"], 7: 3, "Wet": [False, True]})
    model.add_factor([7, "Rain"], [[1, 2], [0, 4], [5, 6]])
    model.add_energy(["Wet", 7], [[0, 1, 2], [3, -1, 0]])
    grid = mrf.grid(
        np.arange(12).reshape(2, 3, 2) / 5, [[0, 1], [2, 0]], (np.full((2, 2), 3), np.ones((1, 3)))
    )
    state = BuilderState()
    for each in (grid, model.given({"Wet": True})):
        state.load_model(each)
        truth = np.concatenate(list(enumerate_model(each).marginals.values()))
        assert state.answers.truth.exact.marginals.flat == pytest.approx(truth)
    assert [v[:2] for v in state.drawing.variables[:2]] == [("Rain", ("no", "yes")), ("7", ("0", "1", "2"))]
    assert link.decode(state.model).evidence == {"Wet": "True"}
    with pytest.raises(mrf.Refusal, match="up to 500"):
        state.load_model(mrf.Model(dict.fromkeys(range(501), 2)))
    state.load_model(mrf.Model({"x" * 25: ["y" * 25, "y" * 26]}))
    assert state.drawing.variables[0][:2] == ("x" * 23 + "…", (f"1 {'y' * 21}…", f"2 {'y' * 21}…"))


def test_a_drag_is_one_step_to_undo():
    state = BuilderState(model="edge")
    for x in 0.2, 0.3, 7:
        state.move(0, x, 0)
    assert (state.drawing.variables[0].at, len(state.past)) == ((1, 0), 1)


@pytest.mark.parametrize("name", ["<img src=x>", "'); 1/0; ('", '"""\\', "a&seed=5#{x}", "0"])
def test_names_stay_text(name):
    session = LabSession("builder", {"model": "peaks"})
    session.state.rename(0, name)
    session.state.set_states(0, f"{name.replace(';', '')},other")
    session.state.observe(0, 0)
    assert "<img" not in shown(session)
    assert LabSession("builder", dict(parse_qsl(session.link))).state.drawing == session.state.drawing
    exec(session.state.copy_python().text, script := {})
    assert script["model"].evidence == {name: name.replace(";", "")}


@pytest.mark.parametrize(
    ("action", "arguments", "cause"),
    [
        ("rename", [0, "B"], "both be called"),
        ("rename", [0, " "], "visible characters"),
        ("rename", [-1, "Z"], "no longer"),
        ("set_states", [0, "999999999"], "up to 32"),
        ("set_states", [0, "0"], "at least one state"),
        ("set_states", [0, "a, a"], "both be called"),
        ("set_entry", [0, 0, "-1"], "negative"),
        ("set_entry", [0, 0, "1e-400"], "An entry must"),
        ("set_entry", [0, 4, "1"], "no longer"),
        ("observe", [0, 2], "no state 2"),
        ("add_factor", [], "Choose"),
        ("open_model", [b"MARKOV 1 2 1 1 0 2 1"], "factor 0"),
        ("open_model", [b"MARKOV 1 2 1 1 0 2 1 1e-400"], "An entry must"),
        ("open_model", [b"MARKOV 1 16000000 0"], "up to 32"),
        ("open_model", [b"MARKOV 501 " + b"2 " * 501 + b"0"], "up to 500"),
        ("open_model", [b" " * (2**20 + 1)], "bytes in one file"),
        ("open_evidence", [b"1 9 0"], "variable 9"),
        ("open_evidence", [b"1 0 5"], "no state 5"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_failed_edit_or_upload_leaves_the_model_as_it_was(action, arguments, cause):
    state = BuilderState(model="chain")
    before = state.version
    with pytest.raises(ValueError, match=cause):
        state.perform(action, arguments)
    assert (state.version, state.model, state.past) == (before, "chain", ())


def test_z_of_zero_is_explained_and_can_be_undone():
    session = LabSession("builder", {"model": "three-copies", "method": "gibbs"})
    assert "Zeros may trap" in shown(session)
    session.apply([Move(action="observe", arguments=[index, index]) for index in (0, 1)])
    assert "Z = 0" in shown(session)
    assert session.state.answers.marginals is None
    session.state.undo()
    assert z_of(session.state) == pytest.approx(1)


def test_a_model_too_wide_and_too_long_for_a_link_says_both_and_still_samples():
    model, rng = mrf.Model(dict.fromkeys(range(30), 2)), np.random.default_rng(0)
    for a, b in zip(*np.triu_indices(30, 1), strict=True):
        model.add_factor([int(a), int(b)], rng.uniform(1, 1.1, (2, 2)))
    session = LabSession("builder", {"method": "gibbs"})
    session.apply([Move(action="open_model", arguments=[uai(model)])])
    page = shown(session)
    assert all(words in page for words in ("Too wide", "A link cannot carry", "an approximation"))
    assert "UAI file" in LabSession("builder", dict(parse_qsl(session.link))).state.notice
    session.state.set_entry(0, 0, "9")
    session.state.undo()
    assert session.state.drawing.factors[0].entries == pytest.approx(model.factors[0].potentials.ravel())


@pytest.mark.parametrize("method", ["gibbs", "metropolis"])
def test_samplers_close_in_on_enumeration(method):
    model = random_model(1)
    state = opened(uai(model), method=method, temperature=2.0)
    for _ in range(30):
        state.step()
    truth = np.concatenate(list(enumerate_model(model, 2.0).marginals.values()))
    assert state.answers.marginals.flat == pytest.approx(truth, abs=0.03)


def test_the_other_methods_give_their_known_answers():
    def answers(method, model="students"):
        return BuilderState(model=model, method=method).answers

    assert answers("belief-propagation").marginals["A"][1] == pytest.approx(0.434, abs=5e-4)
    assert answers("mean-field", "edge").log_z == pytest.approx(math.log(4 * math.sqrt(3)))
    assert answers("icm").labeling.labels.tolist() == [0, 0, 0, 0]
    assert answers("annealing", "peaks").labeling.labels.tolist() == [0, 0]


@pytest.mark.parametrize(("method", "refusal"), [("graph-cut", "submodular"), ("expansion", "metric")])
def test_a_cut_finds_the_mode_or_says_why_it_cannot(method, refusal):
    session = LabSession("builder", {"model": "peaks", "method": method})
    session.state.set_entry(0, 3, "41")
    assert session.state.answers.labeling.labels.tolist() == [1, 1]
    assert ("an approximation" in shown(session)) == (method == "expansion")
    page = shown(LabSession("builder", {"model": "students", "method": method}))
    assert refusal in page and "most_probable" not in page


@pytest.mark.parametrize("method", METHODS.values())
def test_every_method_draws(method):
    assert "nan" not in shown(LabSession("builder", {"model": "unary", "method": method}))


@needs_reference
@pytest.mark.parametrize(
    "name", ["ChestClinic", "dog", "grid4x4_triplets", "Grids_12", "Promedus_24", "water"]
)
def test_real_files_open_with_nothing_lost(name):
    path = REFERENCE / "uai" / f"{name}.uai"
    session, model = LabSession("builder"), mrf.read_uai(path)
    session.state.open_model(path.read_bytes())
    if (evidence := path.with_suffix(".uai.evid")).exists():
        session.state.open_evidence(evidence.read_bytes())
        model = model.given(mrf.read_evidence(evidence))
    assert "Factor ψ(" in shown(session)
    ours, truth = session.state.answers.truth.exact, mrf.exact(model)
    assert ours.log_z == pytest.approx(truth.log_z, abs=1e-9)
    assert ours.marginals.flat == pytest.approx(truth.marginals.flat, abs=1e-9)


def test_a_bif_file_opens_with_its_names_and_a_certain_root_is_not_evidence():
    state = BuilderState()
    state.open_model(
        b"variable rain { type discrete [2] {no, yes}; } probability (rain) { table 1, 0; }", "a.BIF"
    )
    assert (state.drawing.variables[0][:2], state.drawing.evidence) == (("rain", ("no", "yes")), {})


def drawn(model, kind):
    """The picture of a packed model's factor graph, and where its things of one class are."""
    svg = str(h.div[picture(BuilderState(model=model, factor_graph=True))])
    places = re.findall(rf'class="{kind}[^>]*translate\((\S+) (\S+)\)', svg)
    return svg, [(float(x), float(y)) for x, y in places]


def test_a_crowded_factor_graph_keeps_its_squares_inside_and_apart():
    nodes = [Variable(f"question{i}", ("0", "1"), 20 * (i % 6), 33 * (i // 6)) for i in range(24)]
    scopes = [(i,) for i in range(24)] + [(i, (i + step) % 24) for i in range(24) for step in (1, 5, 6, 7)]
    factors = [Factor(scope, (1.0,) * 2 ** len(scope)) for scope in scopes]
    svg, squares = drawn(link.encode(Drawing(tuple(nodes), tuple(factors))), "factor-square")
    assert len(squares) == 120 and all(6 < x < 404 and 6 < y < 314 for x, y in squares)
    assert min(math.dist(a, b) for a, b in combinations(squares, 2)) > 14
    assert ">qu…n23<" in svg


def test_long_names_are_written_out_only_where_they_fit():
    svg, nodes = drawn(SurveyState().builder[0], "node")
    assert len(nodes) == 16 and min(math.dist(a, b) for a, b in combinations(nodes, 2)) > 40
    assert ">physician-fee-freeze<" not in svg and "physician-fee-freeze" in svg  # for screen readers
    pair = (Variable("temperature", ("0", "1"), 20, 50), Variable("humidity", ("0", "1"), 80, 50))
    assert ">temperature<" in drawn(link.encode(Drawing(pair, ())), "node")[0]
