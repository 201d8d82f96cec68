import bz2
import gzip
import io
import lzma
import math
import tempfile
import zipfile
from decimal import Decimal
from functools import partial

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.formats.numbers import Numbers
from mrf_core.slices import slices
from support.oracle import all_energies, random_model
from support.reference import REFERENCE, needs_reference, reference_json

TEXT = "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n\n2\n0.25 0.75\n\n6\n1 2 3\n4 0 6\n"


def read(text):
    return mrf.read_uai(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


def written(model):
    file = io.StringIO()
    mrf.write_uai(model, file)
    return file.getvalue()


@needs_reference
@pytest.mark.parametrize(
    "case",
    reference_json("uai/answers.json", {"cases": []})["cases"],
    ids=lambda case: case["evidence_file"] or case["model"],
)
def test_reference_answers(case):
    model = mrf.read_uai(REFERENCE / "uai" / case["model"])
    if case["evidence_file"]:
        model = model.given(mrf.read_evidence(REFERENCE / "uai" / case["evidence_file"]))
    assert model.evidence == {int(variable): state for variable, state in case["evidence"].items()}
    if case["ln_Z"] is None:
        for solve in (mrf.exact, mrf.most_probable):
            with pytest.raises(ValueError, match="No assignment is possible"):
                solve(model)
        return
    result = mrf.exact(model)
    np.testing.assert_allclose(result.marginals.flat, np.concatenate(case["marginals"]), rtol=0, atol=1e-6)
    if case["map_ln_value"] is None:  # only log₁₀ Z was published, to three decimals
        assert round(result.log_z / math.log(10), 3) == round(case["ln_Z"] / math.log(10), 3)
    else:
        assert result.log_z == pytest.approx(case["ln_Z"], abs=1e-6)
        assert -mrf.most_probable(model).energy == pytest.approx(case["map_ln_value"], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "# tête\r" + TEXT.replace("\n", "# 7 note\r"),
        "\n\n " + TEXT.replace("\n", "\t").strip(),
        TEXT.lower().replace("0.25 0.75", "+.25 75.E-2").replace("2 3\n2", "2.0 3e0\n2"),
        TEXT.replace("MARKOV", "BAYES") + "3 -1 stray tokens",
    ],
)
def test_ways_of_saving_make_no_difference(text, tmp_path):
    path = tmp_path / "model.uai"
    path.write_bytes(text.encode())
    for source in (path, str(path), io.StringIO(text), io.BytesIO(text.encode())):
        potentials = np.exp(-all_energies(mrf.read_uai(source)))
        np.testing.assert_allclose(potentials, [[0.25, 0.5, 0.75], [3, 0, 4.5]])


def test_numbers_are_rounded_as_python_rounds_them():
    rng = np.random.default_rng(0)
    floats = (rng.normal(size=4000) * 10.0 ** rng.integers(-300, 300, 4000)).tolist()
    floats += rng.random(4000).tolist()
    tokens = [format(x, style) for x in floats for style in ("", ".6g", ".18e", ".25e", ".30f")]
    middles = [(Decimal(x) + Decimal(math.nextafter(x, math.inf))) / 2 for x in floats]
    tokens += [format(middle, style) for middle in middles for style in (".17e", ".18e", ".27e")]
    tokens += [
        f"{2**power + step}{tail}" for power in range(52, 66) for step in range(9) for tail in ("", ".5")
    ]
    assert Numbers(" ".join(tokens).encode()).values.tolist() == list(map(float, tokens))


def test_potentials_beyond_a_float_keep_their_value():
    energies = read("MARKOV 1 4 1 1 0 4 1e-400 2E+400 3e-322 0e-999").factors[0].energies
    ten = math.log(10)
    np.testing.assert_allclose(
        energies, [400 * ten, -400 * ten - math.log(2), 322 * ten - math.log(3), np.inf]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("My model\n" + TEXT, "starts with 'My'"),
        (TEXT.encode("utf-16"), "UTF-8"),
        (TEXT[:-4], "6 entries in the table of factor 1, but after 4 the file ends"),
        (TEXT.replace("0.75", "0,75"), "factor 0.*line 9 has '0,75'"),
        (TEXT.replace("0.75", "nan"), "factor 0.*'nan'"),
        (TEXT.replace("4 0 6", "4 -1 6"), "factor 1 has the negative entry -1"),
        (TEXT.replace("4 0 6", "4 -1e-999 6"), "factor 1 has the negative entry"),
        (TEXT.replace("\n6\n", "\n5\n"), "factor 1 declares 5 entries, but 6 were expected"),
        (TEXT.replace(" 0.75", ""), "table of factor 0 has 2 entries"),
        (TEXT.replace("2 0 1", "2 0 2"), "factor 1 names variable 2"),
        (TEXT.replace("2 0 1", "2 0 0"), "factor 1 names a variable twice"),
        (TEXT.replace("2 0 1", "1.5 0 1"), "scope of factor 1.*found 1.5"),
        ("MARKOV 2 2 0 0", "Variable 1 has 0 states"),
        ("MARKOV 99999999999999 2 2", "99,999,999,999,999 counts of states"),
        ("MARKOV 1 99999999999 0", "Variable 0 has 99,999,999,999 states"),
        ("MARKOV 9 " + "16000000 " * 9 + "0", "the limit is"),
        ("MARKOV 1 2 99999999999999 1 0", r"factor 1 \(of 99,999,999,999,999"),
        ("MARKOV 1 2 1 1e99 0", "scope of factor 0"),
        (f"MARKOV 2000 {'2 ' * 2000} 1 2000 {' '.join(map(str, range(2000)))} 4 1 1 1 1", "factor 0"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_file_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_file_past_the_limit_and_a_non_file_are_refused():
    with pytest.raises(ValueError, match="limit of 10 bytes"):
        mrf.read_uai(io.StringIO(TEXT), max_bytes=10)
    with pytest.raises(ValueError, match="path or an open file"):
        mrf.read_uai(TEXT.encode())


def plainly_read(tokens, high=1000):
    """The scopes and potentials of a file by the letter of the format; any exception means it is faulty."""
    numbers = map(float, tokens[1:])

    def whole(low=0, high=high):
        return range(low, high).index(next(numbers)) + low

    counts = [whole(1) for _ in range(whole())]
    scopes = [tuple(whole(0, len(counts)) for _ in range(whole())) for _ in range(whole())]
    tables = []
    for scope in scopes:
        size = math.prod(counts[variable] for variable in scope)
        tables.append([next(numbers) for _ in range(whole(size, size + 1))])
        if len(set(scope)) < len(scope) or min(tables[-1]) < 0:
            raise ValueError
    return scopes, tables


@pytest.mark.parametrize("seed", range(10))
def test_a_damaged_file_is_refused_or_read_by_the_letter(seed):
    rng, sound = np.random.default_rng(seed), written(random_model(seed, 3, 3, zeros=0.2)).split()
    junk = ["0", "1", "2", "3", "-1", "0.5", "1e30", "x", "1e", ".", "-", "1.2.3", "1e+", "\x00", "é"]
    for _ in range(150):
        tokens, at = sound.copy(), rng.integers(1, len(sound))
        tokens[at : at + rng.choice([0, 1, 1, 999])] = [junk[rng.integers(len(junk))]] * rng.integers(2)
        try:
            scopes, tables = plainly_read(tokens)
        except (ValueError, StopIteration, RuntimeError):
            with pytest.raises(ValueError, match=r"Expected|factor|Variable|limit"):
                read(" ".join(tokens))
        else:
            for factor, scope, table in zip(read(" ".join(tokens)).factors, scopes, tables, strict=True):
                assert factor.scope == scope
                np.testing.assert_allclose(factor.potentials.ravel(), table)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 4 1 0 2", {4: 1, 0: 2}),
        ("\ufeff1\r\n2 4 1 0 2 # one sample\r\n", {4: 1, 0: 2}),
        ("1 6 0", {6: 0}),
        ("1 1 6 0", {6: 0}),
        ("1 0", {}),
        ("0\n2 0 anything", {}),
        ("", "file ends"),
        ("2 4 1", "4 numbers should follow"),
        ("2 4 1 0", "4 numbers should follow"),
        ("2 4 1 4 0", "two states"),
        ("1 4 -1", "whole"),
        ("1 4 yes", "'yes'"),
    ],
)
def test_evidence(text, expected):
    if isinstance(expected, dict):
        assert mrf.read_evidence(io.StringIO(text)) == expected
    else:
        with pytest.raises(ValueError, match=expected):
            mrf.read_evidence(io.StringIO(text))


@pytest.mark.parametrize("seed", range(10))
def test_a_round_trip_keeps_every_energy_and_the_evidence(seed, tmp_path):
    model = random_model(seed, zeros=0.1, min_states=1).given({"x1": 0} if seed % 2 else {})
    if seed > 7:
        model = mrf.grid(np.arange(12).reshape(2, 3, 2), [[0, 700], [-2, 1]], ([[1, 0]] * 2, [[-1, 0.5, 1]]))
    model.add_energy([], -700)
    mrf.write_uai(model, tmp_path / "model.uai")
    np.testing.assert_allclose(
        all_energies(mrf.read_uai(tmp_path / "model.uai")), all_energies(model), atol=1e-11
    )


def test_a_bif_file_is_not_overwritten_with_uai(tmp_path):
    with pytest.raises(mrf.Refusal, match="not BIF"):
        mrf.write_uai(mrf.Model({"A": 2}), tmp_path / "network.BIF.gz")
    assert not any(tmp_path.iterdir())


def test_written_numbers_are_as_typed():
    file = io.BytesIO()
    mrf.write_uai(read(TEXT), file)
    assert file.getvalue().decode().split() == TEXT.split()


@pytest.mark.parametrize("energy", [800, -800])
def test_an_energy_that_the_format_cannot_hold_leaves_the_file_alone(energy, tmp_path):
    model, path = mrf.Model({"A": 2}), tmp_path / "model.uai"
    model.add_energy(["A"], [0, energy])
    path.write_text(TEXT)
    with pytest.raises(ValueError, match=rf"\['A'\] has an energy of {energy}"):
        mrf.write_uai(model, path)
    assert path.read_text() == TEXT


@pytest.mark.parametrize("mode", ["w+", "w+b"])
def test_any_open_file_can_be_written(mode, tmp_path):
    with tempfile.NamedTemporaryFile(mode, dir=tmp_path) as file:
        mrf.write_uai(read("MARKOV 1 2 1 1 0 2 1 3"), file)
        file.seek(0)
        assert mrf.read_uai(file).factors[0].potentials == pytest.approx([1, 3])


@pytest.mark.parametrize("reader", [mrf.read_uai, mrf.read_evidence, mrf.read_image])
def test_a_missing_file_is_bad_input(reader, tmp_path):
    with pytest.raises(ValueError, match=r"Cannot read .*absent"):
        reader(tmp_path / "absent")


def test_odd_numbers_keep_their_place_in_a_long_file():
    tokens = ["0.5"] * 60_000
    tokens[100], tokens[30_000], tokens[-1] = "1e400", f"0.{'0' * 399}1", "1E-400"
    expected = np.full(60_000, math.log(2))
    expected[[100, 30_000, -1]] = np.array([-400, 400, 400]) * math.log(10)
    head = "MARKOV 1 60000 1 1 0 60000\n"
    np.testing.assert_allclose(read(head + "\n".join(tokens)).factors[0].energies, expected)
    for token in ("inf", "-inf", "1_0", "1\x1f1x"):
        with pytest.raises(mrf.Refusal, match="after 50,000 line 50002 has"):
            read(head + "\n".join([*tokens[:50_000], token, *tokens[50_001:]]))


@pytest.mark.parametrize("name", ["x.LG", "x.lg", "x.uai.Lg", "x.LG.gz", "X.LG.XZ"])
def test_an_lg_file_holds_natural_logs(name, tmp_path):
    path, content = tmp_path / name, b"MARKOV 1 4 1 1 0 4 0 2.5 -900 -inf"
    path.write_bytes({"gz": gzip.compress, "XZ": lzma.compress}.get(name[-2:], bytes)(content))
    with path.open("rb") as file:
        models = [mrf.read_uai(path), mrf.read_uai(file)]
    models.append(mrf.read_uai(io.BytesIO(content), log_potentials=True))
    mrf.write_uai(models[0], path)
    for model in (*models, mrf.read_uai(path)):
        assert model.factors[0].energies.tolist() == [0, -2.5, 900, np.inf]
    mrf.write_uai(models[0].given({0: 1}), path)
    assert mrf.exact(mrf.read_uai(path)).log_z == 2.5


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files(suffix, module, tmp_path):
    packed, path = module.compress(TEXT.encode()), tmp_path / f"lg.lg.uai.{suffix}"
    assert written(read(packed)) == written(read(TEXT))
    assert mrf.read_evidence(io.BytesIO(module.compress(b"1 4 2"))) == {4: 2}
    mrf.write_uai(read(TEXT), path)
    assert module.decompress(path.read_bytes()).split() == TEXT.encode().split()
    for damaged in (packed[:-9], packed[:20] + bytes(9) + packed[29:]):
        with pytest.raises(mrf.Refusal, match="cut short, damaged"):
            read(damaged)
    with path.open(encoding="utf-8") as file, pytest.raises(mrf.Refusal, match="'rb'"):
        mrf.read_uai(file)
    for reader in (mrf.read_uai, mrf.read_evidence):
        with pytest.raises(mrf.Refusal, match="expands to more than the limit of 1,000 bytes"):
            reader(io.BytesIO(module.compress(b" " * 100_000)), max_bytes=1000)


def test_an_archive_is_named():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.uai", TEXT)
    with pytest.raises(mrf.Refusal, match="zip file"):
        read(file.getvalue())


@needs_reference
def test_a_published_xz_file_is_read_as_its_text():
    path = REFERENCE / "modes" / "pdb1aac.uai.xz"
    tables = mrf.read_uai(path).factor_arrays.tables
    _, expected = plainly_read(lzma.decompress(path.read_bytes()).split(), high=10**6)
    np.testing.assert_allclose(np.exp(-tables), np.concatenate(expected))


@pytest.mark.parametrize("most", [1, 2, 3, 4, 7])
def test_tables_that_straddle_slices_keep_their_entries(most, monkeypatch):
    monkeypatch.setattr("mrf_core.formats.uai.slices", partial(slices, most=most))
    tables = mrf.read_uai(io.StringIO(TEXT)).factor_arrays.tables
    np.testing.assert_allclose(np.exp(-tables), [0.25, 0.75, 1, 2, 3, 4, 0, 6])
