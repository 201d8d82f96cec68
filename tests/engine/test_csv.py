"""A survey as people save it gives the clean file's columns, or a refusal that names the cause."""

import csv
import io
import random

import pandas as pd
import pytest

import mrf_core as mrf
from mrf_core.formats import survey

VOTES = mrf.datasets.votes()
CLEAN = pd.DataFrame(VOTES).to_csv(index=False, na_rep="?", lineterminator="\n")
HEADER, _, BODY = CLEAN.partition("\n")


def read(text, **options):
    return mrf.read_csv(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


SAVED = {
    "clean": CLEAN,
    "semicolons, with a title that holds commas": "Votes, 1984, House\n" + CLEAN.replace(",", ";"),
    "tabs and blanks": CLEAN.replace(",", "\t").replace("?", ""),
    "a byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "padded titles and empty rows": f"Votes{',' * 16}\nSaved,today{',' * 15}\n\n"
    + CLEAN.replace("\n", f"\n{',' * 16}\n"),
    "NA": CLEAN.replace("?", "NA", 100).replace("?", "n/a"),
    "capitals and spaces": CLEAN.replace(",y,", ", Y ,", 200).replace("democrat", "Democrat\xa0", 9),
    "a separator at each line's end": CLEAN.replace("\n", ",\n"),
    "with the index": pd.DataFrame(VOTES).to_csv(quoting=csv.QUOTE_ALL),
    "two files joined": CLEAN.replace("\ndemocrat", f"\n{HEADER}\ndemocrat", 1),
}


@pytest.mark.parametrize("how", SAVED)
def test_it_gives_the_clean_result(how):
    assert read(SAVED[how]) == VOTES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BODY, "repeats the name “n”"),
        ("yes,no\nno,no\nyes,yes\n", "Line 1 holds answers"),
        (CLEAN.replace("crime", ""), "Column 15 on line 1 has no name"),
        (CLEAN + "Source: UCI\n", "Line 437, which starts “Source: UCI”, has 1 cell,"),
        (CLEAN + f"Source: UCI{',' * 16}\n", "Line 437 holds “Source: UCI”"),
        (f"{HEADER}\n{HEADER.upper()}\n{BODY}", "Line 2 holds “PARTY”"),
        ("Poll, March\ntea,milk\nyes,no\nno,no\nyes,yes\n", "Line 2 holds “tea”.*title"),
        ("who,tea,milk\nAnn,1,0\nBo,0,1\nTotal,1,1\n", "Line 4 holds “Total”"),
        (CLEAN.replace("democrat", "a,b", 1), "Line 4, .* 18 cells"),
        (CLEAN.replace(",y\n", ',"y\n', 1), "Line 2 has a stray quotation mark"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("thé,lait\noui,non\n".encode("cp1252"), "CSV UTF-8"),
        (b"PK\3\4...xl/workbook.xml", "a workbook.*CSV UTF-8"),
        ("1,2\n2,2\n1,1\n", "Line 1 holds answers"),
        ("4.0,yes,3.0\n1.0,no,3.0\n4.0,yes,\n", "Line 1 holds answers"),
        ("4,yes,NA\n1,no,3\n1,yes,NA\n", "Line 1 holds answers"),
        ("tea,milk\ny,n\nn,n\nmilk,tea\ny,n\n", "Line 4 has the names of the columns in another order"),
        ("", "two columns or more"),
        (HEADER, "no answers"),
        ("," * 3000 + "a", "limit is 2,000"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(mrf.Refusal, match=cause):
        read(text)


def test_case_tells_genotypes_apart_but_not_words():
    assert read("one;two;ill\nAA;AaBb;NO\nAa;aabb;no\naa;AaBb;no\n") == {
        "one": ["AA", "Aa", "aa"],
        "two": ["AaBb", "aabb", "AaBb"],
        "ill": ["no", "no", "no"],
    }


def test_options_and_whole_numbers():
    assert read("a,b\n.5,.\n-.25,2\n") == {"a": [0.5, -0.25], "b": [".", "2"]}
    text = "unit;score\nMb;1,0\nMB;1\nNA;1,5\n"
    assert read(text, missing=["1,5"], match_case=True) == {
        "unit": ["Mb", "MB", "NA"],
        "score": [1, 1, None],
    }
    assert read("a;b;c\n0,125;007;1,234\n-2,5;7;2\n") == {
        "a": [0.125, -2.5],
        "b": ["007", "7"],
        "c": ["1,234", "2"],
    }


def test_versions_are_not_read_as_decimals():
    assert read("python,section,price\n3.9,2.1,3.10\n3.10,2.10,3.90\n3.11,2.2,4\n") == {
        "python": ["3.9", "3.10", "3.11"],
        "section": ["2.1", "2.10", "2.2"],
        "price": [3.1, 3.9, 4],
    }


def test_a_point_that_may_mark_thousands_is_not_read_as_decimal():
    assert read("fee;rate\n1.000;1.125\n1;1.5\n2.500;2\n") == {
        "fee": ["1.000", "1", "2.500"],
        "rate": [1.125, 1.5, 2],
    }
    assert read("rate,n\n1.125,1\n2.500,2\n")["rate"] == [1.125, 2.5]


@pytest.mark.parametrize("labels", ["012", "010", "abc"])
def test_one_column_as_pandas_saves_it_keeps_its_name(labels):
    rows = "".join(f"{label},{answer}\n" for label, answer in zip(labels, "nyn", strict=True))
    assert read(",cough\n" + rows) == {"cough": list("nyn")}
    assert read(",A title\na,b\n" + 2 * "n,y\ny,n\n") == {"a": list("nyny"), "b": list("ynyn")}


def test_rows_equal_to_the_first_line_of_a_file_without_names_are_not_dropped():
    with pytest.raises(mrf.Refusal, match="Line 4 and 8 more repeat the table's first line"):
        read(10 * "Berlin,DE\nParis,FR\nRome,IT\n")


@pytest.mark.parametrize("delimiter", "\t,;|")
def test_a_thousand_is_not_merged_with_one(delimiter):
    amounts = ["1.000", "500", "2.500", "1"]
    rows = "".join(f"{amount}{delimiter}{side}\n" for amount, side in zip(amounts, "lrlr", strict=True))
    assert read(f"sum{delimiter}side\n{rows}")["sum"] == amounts


def test_ticked_boxes_are_no_decimals_and_truth_values_are_no_text():
    columns = read('ticks,ok\n"1,2",True\n"1,20",FALSE\n3,\n"2,10",False\n')
    assert columns["ticks"] == ["1,2", "1,20", "3", "2,10"]
    assert repr(columns["ok"]) == "[True, False, None, False]"
    assert read("ticks;size\n1,2;1,2\n1,20;1,5\n") == {"ticks": ["1,2", "1,20"], "size": [1.2, 1.5]}


@pytest.mark.parametrize("seed", range(20))
def test_a_file_without_names_is_refused_whatever_its_columns_hold(seed):
    kinds = [["True", "False"], ["yes", "Yes", "no"], ["1", "2.0", "3"], ["0.5", "1.5"], ["a", "b", "NA"]]
    rng = random.Random(seed)
    columns = [rng.choices(kind, k=300) for kind in rng.sample(kinds, len(kinds))]
    with pytest.raises(mrf.Refusal, match="Add a line above it"):
        read("\n".join(map(",".join, zip(*columns, strict=True))))


def test_a_whole_number_is_one_answer_in_a_column_that_also_holds_text():
    columns = read("score,version\n4,1.1\n4.0,1.10\n4,1.1.0\nRefused,1.1\n")
    assert columns == {"score": ["4", "4", "4", "Refused"], "version": ["1.1", "1.10", "1.1.0", "1.1"]}


def test_the_names_of_a_joined_file_are_no_person():
    assert read(2 * ("\ufeff" + CLEAN)) == {name: 2 * cells for name, cells in VOTES.items()}
    for again in (HEADER.upper(), HEADER.replace("party", "side")):
        with pytest.raises(mrf.Refusal, match="Line 437 names the columns again"):
            read(f"{CLEAN}{again}\n{BODY}")
    assert read("tea,milk\n" + "Tea,\n,Milk\n" * 20 + "Tea,Milk\n")["tea"].count("Tea") == 21


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr(survey, "MAX_CELLS", 100)
    with pytest.raises(mrf.Refusal, match="By line 7 the table passes the limit of 100 cells"):
        read(CLEAN)


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_answers_may_hold_any_separator(delimiter):
    rng = random.Random(delimiter)
    for width in range(2, 8):
        answers = ["yes, often", "a;b", 'say "no"', "x|y", "=1+1", "<b>"]
        table = {f"Q{i}, part {i}": rng.choices(answers, k=30) for i in range(width)}
        assert read(pd.DataFrame(table).to_csv(sep=delimiter, index=False)) == table


@pytest.mark.parametrize("missing", ["-99", -99, [-99], ["-99"], [-99.0, "?"]])
def test_a_code_for_no_answer_matches_whole_and_however_it_is_written(missing):
    assert read("a,b\n-99,x\n9,y\n-99.0,x\n", missing=missing)["a"] == [None, 9, None]


def test_the_gap_of_a_nullable_column_is_missing():
    assert read("a,b\n1,x\n<NA>,y\n2,x\n")["a"] == [1, None, 2]


def test_ranks_may_be_the_names_in_another_order():
    assert read("1,2,3\n2,3,1\n3,1,2\n") == {"1": [2, 3], "2": [3, 1], "3": [1, 2]}


def test_a_path_is_no_table():
    with pytest.raises(mrf.Refusal, match="read_csv"):
        mrf.learn("survey.csv")


@pytest.mark.parametrize("people", [3, 30, 300])
def test_the_headings_of_a_qualtrics_export_are_no_answers(people):
    headings = 'Q1,Q2\nTea?,Milk?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    with pytest.raises(mrf.Refusal, match="Lines 2 and 3"):
        mrf.read_csv(io.StringIO(headings + "".join(f"{i % 5},{i % 7}\n" for i in range(people))))


def test_a_person_who_ticked_nothing_is_not_taken_for_an_empty_row():
    rows = 5 * ["x,", ",x", "x,x", ","]
    with pytest.raises(mrf.Refusal, match=r"Line 5 is empty.*ticked nothing"):
        mrf.read_csv(io.StringIO("\n".join(["tea,milk", *rows])))
    numbered = "\n".join(["id,tea,milk", *(f"{i},{row}" for i, row in enumerate(rows))])
    assert mrf.read_csv(io.StringIO(numbered))["tea"] == 5 * ["x", None, "x", None]
