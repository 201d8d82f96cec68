"""The files, in a folder for each data set. CREDITS.md says whose they are."""

import gzip
from importlib.resources import files


def text(dataset: str, name: str) -> str:
    """The folder is imported, which is what makes a browser download it."""
    return gzip.decompress(files(f"{__name__}.{dataset}").joinpath(f"{name}.gz").read_bytes()).decode()
