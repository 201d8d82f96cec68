import gzip
import io

import numpy as np
import pytest

import mrf_core as mrf

NETWORK = """network unknown {
}
variable A {
  type discrete [ 2 ] { a0, a1 };
}
variable B {
  type discrete [ 3 ] { b0, b1, b2 };
}
variable C {
  type discrete [ 2 ] { no, yes };
}
probability ( A ) {
  table 0.25, 0.75;
}
probability ( B | A ) {
  (a0) 0.5, 0.5, 0.0;
  (a1) 0.1, 0.2, 0.7;
}
probability ( C | B, A ) {
ROWS
}
"""
ROWS = (
    "(b0, a0) .1, .9; (b1, a0) .3, .7; (b2, a0) .5, .5;\n(b0, a1) .2, .8; (b1, a1) .4, .6; (b2, a1) .5, .5;"
)
TEXT = NETWORK.replace("ROWS", ROWS)
NO = np.array([[0.1, 0.3, 0.5], [0.2, 0.4, 0.5]])
JOINT = np.einsum("a,ab,cab->abc", [0.25, 0.75], [[0.5, 0.5, 0], [0.1, 0.2, 0.7]], [NO, 1 - NO])


def read(text):
    return mrf.read_bif(io.BytesIO(text.encode()))


def joint(model):
    return mrf.exact(model).joint(list(model.variables))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        NETWORK.replace("ROWS", "table .1 .2 .3 .4 .5 .5 .9 .8 .7 .6 .5 .5 ;"),
        NETWORK.replace(
            "ROWS", "(b1,a1) .4 .6; default .5 .5; (b0,a0) .1 .9; (b1,a0) .3 .7; (b0,a1) .2 8e-1;"
        ),
        TEXT.replace("table", "default").replace(",", "").replace(" [ 2 ] ", "[2]"),
        TEXT.replace("|", "").replace("A", '"A"').replace("a0,", '"a0"'),
        TEXT.replace("{\n", '{ // "variable x {\n /* }\n; */ property label = {"a;b": (1, 2)} ;\n'),
        TEXT.replace("{\n", "{\n property url = http://example.org/it's ;\n"),
        "\ufeff" + TEXT.replace("\n", " // note\r"),
        TEXT[TEXT.index("probability") :] + TEXT[: TEXT.index("probability")],
    ],
)
def test_every_spelling_gives_the_same_network(text):
    model = read(text)
    assert joint(model) == pytest.approx(JOINT)
    seen = mrf.exact(model.given({"C": "yes", "B": "b1"}))
    assert np.exp(seen.log_z) == pytest.approx(JOINT[:, 1, 1].sum())


@pytest.mark.parametrize(
    "name",
    ["two words", "<5", "Asy/Patch", "(0, 5]", "(0_5]", "f(x)", "property", "table", "é", '"a, {b}; //"'],
)
def test_names_stay_as_written(name):
    model = read(TEXT.replace("b0", name))
    assert tuple(model.variables.states_at(1)) == (name.strip('"'), "b1", "b2")
    assert joint(model) == pytest.approx(JOINT)
    assert list(read(TEXT.replace("B", name)).variables) == ["A", name.strip('"'), "C"]


def test_a_rounded_row_does_not_shift_its_parent():
    rounded = read(TEXT.replace("(b1, a1) .4, .6;", "(b1, a1) .38, .58;"))
    assert mrf.exact(rounded).marginals["A"] == pytest.approx([0.25, 0.75])


def test_a_compressed_path(tmp_path):
    (path := tmp_path / "x.bif.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert joint(mrf.read_bif(path)) == pytest.approx(JOINT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("network", "<?xml", "Line 1: expected a BIF block"),
        ("variable B", "variable A", "Line 6: .* declared twice"),
        ("[ 3 ]", "[ 4 ]", "Line 7: B needs 4 states"),
        ("b2 }", "b1 }", "Line 7: .* different names"),
        ("discrete [ 3 ]", "continuous", "Line 6: B needs one statement"),
        ("0.25, 0.75;", "0.25, 0.75", "Line 13: .* ends in `;`"),
        ("0.25, 0.75", "0,25, 0,75", "Line 13: expected 2 probabilities"),
        ("0.25, 0.75", "-0.25, 1.25", "Line 13: '-0.25' is not"),
        ("0.25, 0.75", "NaN, NaN", "Line 13: 'NaN' is not"),
        ("0.25, 0.75", "25, 75", "Line 13: .* sums to 100"),
        ("table 0.25, 0.75;", "", "Line 12: 'A' has no probabilities"),
        ("(a1)", "(a0)", "Line 17: .* given already"),
        ("(a1)", "(a2)", "Line 17: 'A' has no state 'a2'"),
        ("(b1, a1) .4, .6;", "", r"Line 19: .* for \(b1, a1\)"),
        ("B | A", "B | D", "Line 15: no variable is named 'D'"),
        ("B | A", "B | B", "Line 15: .* twice"),
        ("( A ) {\n  table", "( A | C ) {\n default", "cycle"),
        (ROWS, "table .1 .9 .2 .8 .3 .7 .4 .6 .5 .5 .5 .5;", "Line 20: .* child changes slowest"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    with pytest.raises(mrf.Refusal, match=message):
        read(TEXT.replace(old, new))


def test_a_file_cut_anywhere_is_refused():
    text = NETWORK.replace("ROWS", "default .5 .5;").rstrip()
    for end in range(len(text)):
        with pytest.raises(mrf.Refusal):
            read(text[:end])


def test_a_default_row_cannot_ask_for_a_huge_table():
    names = [f"v{i}" for i in range(30)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(mrf.Refusal, match="limit of 67,108,864"):
        read(text + f"probability ({', '.join(names)}) {{ default .5 .5; }}")


def test_numerals_that_a_csv_has_turned_into_numbers_are_explained():
    with pytest.raises(mrf.Refusal, match=r"astype\(str\)"):
        mrf.log_likelihood(mrf.Model({"k": ["1", "2"]}), {"k": [2, 2]})
