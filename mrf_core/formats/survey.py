"""A table of answers, from a CSV file as people save it."""

import csv
import io
import re
import unicodedata
from array import array
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from ..arrays import Ints
from ..errors import Refusal
from .files import File, read_bytes

MISSING = ("", "?", "NA", "<NA>", "N/A", "#N/A", "NaN", "NULL")
MAX_COLUMNS = 2000
MAX_CELLS = 20_000_000
MAX_DISTINCT = 1_000_000
_DELIMITERS = "\t;|,"  # of two that fit, the first: answers often hold commas
_HEAD = 200  # rows from which the delimiter and the header are found
# Not 007, which is a code; nor 1,234, which is two numbers in two countries.
_NUMBER = re.compile(
    r"[-+]?(0|[1-9]\d{0,14}|(?=\.\d))(\.\d+|,(?!\d{3}\b)\d+|(?<!\d\d)(?<=0),\d+)?([eE][-+]?\d\d?)?"
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # where the comma is decimal, 1.000 is a thousand
_TICKS = re.compile(r"([1-9]\d?),([1-9]\d?)")

_GENOTYPE = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)  # each letter twice, as no word has: Aa, AaBb

_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)

Row = tuple[int, list[str]]  # with its line's number


def read_csv(
    file: File,
    *,
    missing: Collection[str | float] | float = MISSING,
    match_case: bool = False,
    max_bytes: int = 2**28,
) -> dict[str, list[Any]]:
    """Read a table with a named column for each question and a row for each person.

    Commas, semicolons, tabs or bars may separate the cells. Titles above the names, and rows with no answer,
    are skipped. Answers in one column that differ only by case, spaces or a full stop are one answer, under
    its commonest spelling; genotypes such as Aa and aa stay apart. A column of only numbers gives numbers.

    Parameters
    ----------
    file
        A path or an open file, in UTF-8. It may be compressed.
    missing
        The cells that stand for no answer, in any case: one, or a list. A number matches however it is
        written.
    match_case
        Whether case tells answers apart, as with the units Mb and MB.
    max_bytes
        A larger file is refused.

    Returns
    -------
    dict of list
        Named columns, with None for no answer, as `learn` and pandas take them.

    Examples
    --------
    >>> import io, mrf_core as mrf
    >>> mrf.read_csv(io.StringIO("Our poll\\n\\ntea;milk\\nyes;no\\nYes;?\\nyes;yes\\n"))
    {'tea': ['yes', 'yes', 'yes'], 'milk': ['no', None, 'yes']}
    """
    content = read_bytes(file, max_bytes).replace(b"\n" + BOM_UTF8, b"\n")  # as where two files were joined
    delimiter, width = _shape(content)
    start, header = _header(list(islice(_rows(content, delimiter), _HEAD)), width)
    texts, codes, lines = _coded((row for row in _rows(content, delimiter) if row[0] > start), header)
    marks = [missing] if isinstance(missing, str) or not isinstance(missing, Iterable) else missing
    absent = {_meaning(_tidy(str(mark))) for mark in marks}
    answers = [None if _meaning(text) in absent else text for text in map(_tidy, texts)]
    kept = np.array([answer is not None for answer in answers], bool)[codes].any(axis=1)
    if not kept.any():
        raise Refusal(f"There are names on line {start}, but no answers below them.")
    columns: dict[str, list[Any]] = {}
    for place, (name, column) in enumerate(zip(map(_tidy, header), codes[kept].T, strict=True)):
        cells = _respelt(column, answers, match_case, delimiter)
        if not name and cells.count(None) == len(cells):
            continue
        if (not name and place) or name in columns:
            fault = f"repeats the name {_quoted(name)}" if name else "has no name"
            raise Refusal(
                f"Column {place + 1} on line {start} {fault}. Start the table with one line that gives each "
                "column a name of its own."
            )
        columns[name] = cells
    columns.pop("", None)  # pandas and R save the rows' numbers first, with no name
    _check_ticks(columns, lines[kept])
    _check_ends(columns, texts, lines[kept], start)
    _check_joins(header, answers, codes, lines)
    return columns


def _rows(content: bytes, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """Those that are not blank."""
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader, line = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except UnicodeDecodeError:
        raise Refusal("The file is not UTF-8 text. In your spreadsheet, save it as “CSV UTF-8”.") from None
    except csv.Error as error:
        if strict:
            raise Refusal(
                f"Line {line:,} has a stray quotation mark, or an overlong cell ({error}). Correct that line."
            ) from None


def _shape(content: bytes) -> tuple[str, int]:
    """The delimiter that cuts the most rows to one width, and that width."""
    fits: list[tuple[int, int, str, int]] = []
    for delimiter in _DELIMITERS:
        rows = islice(_rows(content, delimiter, strict=False), _HEAD)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        fits += [(times, -len(fits), delimiter, width) for width, times in widths.items()]
    if not fits or b"\0" in content[:1000]:
        raise Refusal(
            "The file is not plain text with two columns or more, separated by commas, semicolons or tabs. "
            "In your spreadsheet, save it as “CSV UTF-8”."
        )
    _, _, delimiter, width = max(fits)
    if width > MAX_COLUMNS:
        raise Refusal(f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Delete some.")
    return delimiter, width


def _header(rows: list[Row], width: int) -> Row:
    """The first row that fills over half of the columns in use. A title fills fewer."""
    filled = [{place for place, cell in enumerate(cells) if cell.strip()} for _, cells in rows]
    in_use, firsts = len(set().union(*filled)), [cells[0] for _, cells in rows if cells[0]]
    # pandas saves a single column after its rows' labels, which have no name.
    is_series = in_use == 2 and (len(set(firsts)) == len(firsts) or all(map(str.isdigit, firsts)))
    for (line, cells), places in zip(rows, filled, strict=True):
        if 2 * len(places) > in_use or (is_series and places == {1}):
            return line, (cells + [""] * width)[: max(width, max(places) + 1)]
    raise Refusal("No line names the columns. Start the table with one that gives each a name of its own.")


def _coded(rows: Iterator[Row], header: list[str]) -> tuple[list[str], Ints, Ints]:
    """The distinct texts; each cell as its text's number, which takes far less memory; each row's line."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    codes, lines, named, repeats = array("i"), array("i"), len(header), array("i")
    needed = max(place for place, name in enumerate(header) if name.strip()) + 1
    names, ordered = set(header), sorted(header)
    titles = list(filter(None, header))
    if len(set(titles)) < len(titles) or all(map(_NUMBER.fullmatch, titles)):
        names = set()  # answers can then hold every name, as the ranks of numbered items do
    for line, cells in rows:
        if len(cells) != named:
            if len(cells) < needed or any(map(str.strip, cells[named:])):
                raise Refusal(
                    f"Line {line:,}, which starts {_quoted(cells[0])}, has {len(cells)} "
                    f"cell{'s' * (len(cells) > 1)}, but there are {needed} columns. If it is a note, delete "
                    "it. If not, give it one cell for each, and quote any cell that holds a separator."
                )
            cells = (cells + [""] * named)[:named]
        if cells == header:  # as where two files were joined
            repeats.append(line)
        else:
            if cells[0] in names and sorted(cells) == ordered:
                raise Refusal(
                    f"Line {line:,} has the names of the columns in another order, as where two files were "
                    "joined. Give both parts the same order, or if the line holds answers, rename a column."
                )
            codes.extend(map(numbers.__getitem__, cells))
            lines.append(line)
        if len(codes) > MAX_CELLS or len(numbers) > MAX_DISTINCT:
            raise Refusal(
                f"By line {line:,} the table passes the limit of {MAX_CELLS:,} cells, or of {MAX_DISTINCT:,} "
                "different ones. Keep fewer rows, or delete columns of ids and measurements."
            )
    if len(repeats) > max(1, len(lines) / 20):
        raise Refusal(
            f"Line {repeats[0]:,} and {len(repeats) - 1:,} more repeat the table's first line, so it seems "
            "to hold answers. Add a line above it that names each column, or if it does, delete its repeats."
        )
    return list(numbers), np.asarray(codes).reshape(-1, named), np.asarray(lines)


def _respelt(column: Ints, answers: list[str | None], match_case: bool, delimiter: str) -> list[Any]:
    codes, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    found: list[Any] = [answers[code] for code in codes.tolist()]
    dotted = [text for text in found if text and "." in text]
    # Whoever writes 2.500 for two and a half does not write 500 without decimals.
    is_mixed = any(text.endswith("0") for text in dotted) and any(text and text.isdigit() for text in found)
    ambiguous = dotted and (delimiter == ";" or is_mixed) and all(map(_THOUSANDS.fullmatch, dotted))
    # 3.10 beside 3.9 or 3.1 is a version or a section: a measurement would have 3.90, or 3.1 alone.
    tenths = {text[:-2] for text in found if text and text.endswith(".10")}
    ambiguous = ambiguous or any(text and text[:-1] in tenths and text[-1] in "19" for text in found)
    # 1,3 may be the numbers of two ticked boxes, which come in rising order.
    pairs = [text for text in found if text and "," in text]
    if pairs and all((ticks := _TICKS.fullmatch(text)) and int(ticks[1]) < int(ticks[2]) for text in pairs):
        tens = any(text.endswith("0") for text in pairs) and any(text[-2] == "," for text in pairs)
        ambiguous = ambiguous or delimiter == "," or tens  # decimals would be 1,1 or else 1,20 beside 1,10
    if {text.casefold() for text in found if text} <= {"true", "false"}:
        found = [text and text.casefold() == "true" for text in found]
    elif not ambiguous and all(text is None or _NUMBER.fullmatch(text) for text in found):
        found = [text and _number(text) for text in found]
    elif not match_case:
        commonest = {_folded(text): text for at in np.argsort(counts).tolist() if (text := found[at])}
        found = [text and commonest[_folded(text)] for text in found]
    return np.array(found, object)[places].tolist()


def _check_ticks(columns: dict[str, list[Any]], lines: Ints) -> None:
    skips = np.flatnonzero(np.diff(lines) > 1)
    if skips.size and all(None in cells and len(set(cells)) <= 2 for cells in columns.values()):
        raise Refusal(
            f"Line {lines[skips[0]] + 1:,} is empty, in a table of nothing but ticks. If it is a person who "
            "ticked nothing, add a column that numbers the people. If not, delete the empty lines."
        )


def _check_joins(header: list[str], answers: list[str | None], codes: Ints, lines: Ints) -> None:
    """A second file's names, spelt otherwise, are no person. Ranks and ticked boxes hold names all over."""
    names = {_folded(_tidy(name)) for name in header} - {""}
    is_name = np.array([_folded(answer or "") in names for answer in answers], bool)
    held = is_name[codes].sum(axis=1)
    rows = np.flatnonzero(held)
    if 0 < 10 * len(rows) < len(held) and held[rows].min() > max(len(names) / 2, 1):
        raise Refusal(
            f"Line {lines[rows[0]]:,} names the columns again, but not in the same way, as where two files "
            "were joined. Check that both parts have the same columns in the same order, and delete it."
        )


def _check_ends(columns: dict[str, list[Any]], texts: list[str], lines: Ints, start: int) -> None:
    """Answers recur in their column, and names and notes do not. Neither may pass for the other."""
    but_an_id = list(columns.items())[len(columns) > 2 :]
    if len(columns) > 1 and all(_is_among(name, cells, texts) for name, cells in but_an_id):
        raise Refusal(
            f"Line {start} holds answers, not names. Add a line above it that names each column. If it does "
            "name them, as tick boxes are named by their answers, rename the last column."
        )
    if any(str(cell).startswith('{"ImportId"') for cells in columns.values() for cell in cells[1:2]):
        raise Refusal(f"Lines {lines[0]} and {lines[1]} are Qualtrics headings, not answers. Delete both.")
    recurring = [cells for cells in columns.values() if 10 * len(set(cells[:_HEAD])) <= len(cells[:_HEAD])]
    if all(len(set(cells)) == 3 < len(cells) for cells in columns.values()):  # two answers each, and a stray
        recurring = list(columns.values())
    for row in (0, -1):
        totals = [cells for cells in columns.values() if _TOTAL.fullmatch(str(cells[row]))]
        given = totals or [cells for cells in recurring if len(recurring) > 1 and cells[row] is not None]
        if given and all(cells.count(cells[row]) == 1 for cells in given):
            raise Refusal(
                f"Line {lines[row]:,} holds {_quoted(str(given[0][row]))}, and no answer that anyone else "
                "gave. If it is a note, a total or a second line of names, delete it; if it names the "
                "columns, delete the title above it."
            )


def _is_among(name: str, cells: list[Any], texts: list[str]) -> bool:
    """Whether `name` would have been read as one of `cells`, as 4.0 is as 4, and NA as a gap."""
    is_number = _NUMBER.fullmatch(name) and _number(name) in cells
    alike = sum(times for cell, times in Counter(cells).items() if _folded(str(cell)) == _folded(name))
    is_answer = name in cells[:_HEAD] or (alike > 1 and name in texts)  # once, far down, is a joined file
    return bool(is_answer or is_number or (name in MISSING and None in cells))


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).removesuffix(".")
    if text.endswith(".0") and _NUMBER.fullmatch(text):  # one gap makes pandas write 4 as 4.0
        return text[:-2]
    return text if _GENOTYPE.fullmatch(text) else text.casefold()


def _meaning(text: str) -> str | float:
    return _number(text) if _NUMBER.fullmatch(text) else text.casefold()


def _number(text: str) -> float:
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def _quoted(text: str) -> str:
    return f"“{text[:40]}…”" if len(text) > 40 else f"“{text}”"
