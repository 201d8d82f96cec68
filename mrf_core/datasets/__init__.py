"""Real data, each set in the form that its user takes. Each call gives a fresh copy.

Show a set's `credit` beside whatever you make of it. The licences are in `files/CREDITS.md`.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..errors import Refusal
from ..frames import aligned, as_columns
from .files import text

__all__ = [
    "counties",
    "credit",
    "digit_labels",
    "digits",
    "marks",
    "sachs",
    "sachs_links",
    "split",
    "tagged_text",
    "votes",
]

_CREDITS = {
    "votes": "Congressional Voting Records (1987), UCI, doi:10.24432/C5C01P. CC BY 4.0.",
    "counties": "Cressie, Statistics for Spatial Data; spData (Bivand, Nowosad and Lovelace). CC0.",
    "marks": "Mardia, Kent and Bibby (1979); R's bootstrap, © 2000 Tibshirani and Leisch. BSD 3-clause.",
    "sachs": "Sachs et al. (2005), Science 308, 523. CC BY 4.0.",
    "tagged_text": "MASC, Ide et al. (2010), American National Corpus. CC BY 3.0 US. Tags look machine-made.",
    "digits": "Alpaydin and Kaynak (1998), UCI, doi:10.24432/C50P49. CC BY 4.0.",
}


def votes() -> dict[str, list[str | None]]:
    """The party of each of the 435 members of the US House of Representatives in 1984, and 16 votes.

    Returns
    -------
    dict of list
        Named columns: "party", and then the votes, each "y", "n", or None where no position is known.

    References
    ----------
    Congressional Voting Records (1987), UCI Machine Learning Repository, doi:10.24432/C5C01P.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.votes()["synfuels-cutback"][:3]
    [None, 'n', 'y']
    """
    return {name: [None if cell == "?" else cell for cell in cells] for name, *cells in _columns("votes")}


def counties() -> dict[str, Any]:
    """Births and sudden infant deaths in the 100 counties of North Carolina, with their map.

    Returns
    -------
    dict
        "name", a list; "bir74" and "sid74", arrays of births and deaths in the period from 1974; "bir79"
        and "sid79", in that from 1979; "edges", the (246, 2) pairs of counties that share a border; and
        "outlines", for each county a list of rings, each an array of (longitude, latitude).

    References
    ----------
    Cressie, Statistics for Spatial Data.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> counties = datasets.counties()
    >>> counties["name"][0], int(counties["bir74"][0]), counties["edges"].shape
    ('Ashe', 1091, (246, 2))
    """
    stored = json.loads(text("counties", "counties.json"))
    arrays = {key: np.array(stored[key], np.int64) for key in ("bir74", "sid74", "bir79", "sid79", "edges")}
    return stored | arrays | {"outlines": [list(map(np.array, rings)) for rings in stored["outlines"]]}


def marks() -> dict[str, Floats]:
    """The marks of 88 students in mechanics, vectors, algebra, analysis and statistics.

    Returns
    -------
    dict of numpy.ndarray
        Named columns, out of 100.

    References
    ----------
    Mardia, Kent and Bibby (1979), Multivariate Analysis.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> list(datasets.marks())
    ['mec', 'vec', 'alg', 'ana', 'sta']
    """
    return {name: np.array(cells, float) for name, *cells in _columns("marks")}


def sachs() -> dict[str, Floats]:
    """The levels of 11 signalling molecules in 853 cells. Their logarithms are nearer to Gaussian.

    Returns
    -------
    dict of numpy.ndarray
        Named columns, as measured.

    References
    ----------
    Sachs et al. (2005), Science 308, 523.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.sachs()["PKA"][:2].tolist()
    [414.0, 352.0]
    """
    return {name: np.array(cells, float) for name, *cells in _columns("sachs")}


def sachs_links() -> list[tuple[str, str]]:
    """The 18 accepted links between the molecules of `sachs`.

    Returns
    -------
    list of tuple
        Each (cause, effect).

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.sachs_links()[0]
    ('PIP2', 'PKC')
    """
    return [(cause, effect) for cause, effect in _rows("sachs", "links.csv")[1:]]


def tagged_text() -> list[tuple[tuple[str, str], ...]]:
    """3,179 sentences of American English, with 45 parts of speech. The tags look machine-made.

    Returns
    -------
    list
        The sentences, as `CRF` takes them: each is a tuple of (word, tag) pairs.

    References
    ----------
    Ide et al. (2010), MASC, the Manually Annotated Sub-Corpus of the American National Corpus.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.tagged_text()[0][:2]
    (('As', 'IN'), ('recognized', 'VBN'))
    """
    lines = text("tagged_text", "masc.txt").splitlines()
    return [tuple(token.rpartition("_")[::2] for token in line.split()) for line in lines]


def digits() -> NDArray[np.uint8]:
    """1,797 handwritten digits of 8 × 8 pixels. A pixel is on if ink covers half of it or more.

    Returns
    -------
    numpy.ndarray
        Rows of 0 and 1, of shape (1797, 64), as `RBM` takes them.

    References
    ----------
    Alpaydin and Kaynak (1998), UCI Machine Learning Repository, doi:10.24432/C50P49.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.digits()[0, :8].tolist()
    [0, 0, 0, 1, 1, 0, 0, 0]
    """
    return (_digit_table()[:, :-1] >= 8).astype(np.uint8)


def digit_labels() -> Ints:
    """The digit in each row of `digits`.

    Returns
    -------
    numpy.ndarray
        Of shape (1797,).

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.digit_labels()[:3].tolist()
    [0, 1, 2]
    """
    return _digit_table()[:, -1].copy()


def split(data: Any) -> tuple[Any, Any]:
    """Hold out every fifth row: those numbered 4, 9, 14 and so on, counting from 0.

    Parameters
    ----------
    data
        A list, an array, a data frame, or a dict of such columns.

    Returns
    -------
    training, held_out
        Each in the form of `data`.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.split({"A": [0, 1, 2, 3, 4, 5]})
    ({'A': [0, 1, 2, 3, 5]}, {'A': [4]})
    """
    data = data._asdict() if hasattr(data, "_asdict") else data
    if isinstance(data, Mapping):
        columns = aligned(list(as_columns(data).values()))
        parts = dict(zip(data, map(split, columns), strict=True))
        return {name: parts[name][0] for name in parts}, {name: parts[name][1] for name in parts}
    if isinstance(data, list | tuple):
        return [row for i, row in enumerate(data) if i % 5 != 4], list(data[4::5])
    if not getattr(data, "shape", ()):
        raise Refusal(f"Expected rows, but got a {type(data).__name__}. For groups, pass a list of them.")
    held_out = np.arange(data.shape[0]) % 5 == 4
    return data[~held_out], data[held_out]


def credit(name: str) -> str:
    """One line that says whose a data set is, and under which licence.

    Parameters
    ----------
    name
        "votes", "counties", "marks", "sachs", "tagged_text" or "digits".

    Returns
    -------
    str
        Plain text.

    Examples
    --------
    >>> from mrf_core import datasets
    >>> datasets.credit("sachs")
    'Sachs et al. (2005), Science 308, 523. CC BY 4.0.'
    """
    if name not in _CREDITS:
        raise Refusal(f"There is no data set named {name!r}. Choose from {', '.join(_CREDITS)}.")
    return _CREDITS[name]


def _rows(dataset: str, name: str) -> list[list[str]]:
    return [line.split(",") for line in text(dataset, name).splitlines()]


def _columns(dataset: str) -> list[tuple[str, ...]]:
    """Each with its name first."""
    return list(zip(*_rows(dataset, f"{dataset}.csv"), strict=True))


def _digit_table() -> Ints:
    """The ink in each pixel, from 0 to 16, and then the digit."""
    return np.loadtxt(text("digits", "digits.csv").splitlines(), np.int64, delimiter=",")
