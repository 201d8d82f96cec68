"""What every Gaussian result has: a mean and a variance for each variable."""

from abc import ABC, abstractmethod
from itertools import islice

import numpy as np

from ..arrays import Floats
from ..copying import KeepsReadOnly
from ..model import Variables
from ..model.display import SHOWN_ROWS, html_table


class Moments(KeepsReadOnly, ABC):
    """`mean` and `variance` are arrays over all the `variables`; an observed one has its value, and 0."""

    variables: Variables
    mean: Floats
    variance: Floats

    def __repr__(self) -> str:
        return f"<{self._caption()}: mean {np.array2string(self.mean, precision=4, threshold=SHOWN_ROWS)}>"

    def _repr_html_(self) -> str:
        moments = islice(zip(self.variables, self.mean, self.variance, strict=True), SHOWN_ROWS)
        rows = [(name, f"{mean:z.6g}", f"{variance:.6g}") for name, mean, variance in moments]
        return html_table(self._caption(), ("Variable", "Mean", "Variance"), rows, self.mean.size)

    @abstractmethod
    def _caption(self) -> str: ...
