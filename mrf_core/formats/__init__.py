"""Files: models and evidence in the format of the UAI competitions, Bayesian networks as BIF, data as CSV."""

from .bif import read_bif
from .survey import read_csv
from .uai import read_evidence, read_uai, write_uai

__all__ = ["read_bif", "read_csv", "read_evidence", "read_uai", "write_uai"]
