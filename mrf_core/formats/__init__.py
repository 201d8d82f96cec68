"""Files: models and evidence in the format of the UAI inference competitions, and data as CSV."""

from .survey import read_csv
from .uai import read_evidence, read_uai, write_uai

__all__ = ["read_csv", "read_evidence", "read_uai", "write_uai"]
