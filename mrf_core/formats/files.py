"""The bytes of a path or an open file, compressed or not, and what its name says of them."""

import io
import lzma
import zlib
from codecs import BOM_UTF8
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import IO, Any

from ..checks import check_count, read_path
from ..errors import Refusal

File = str | PathLike[str] | IO[Any]

# Each compression's suffix, its module in the standard library, and how its files start.
_COMPRESSIONS = {".gz": ("gzip", b"\x1f\x8b"), ".xz": ("lzma", b"\xfd7zXZ"), ".bz2": ("bz2", b"BZh")}
_COMPRESSIONS[".lzma"] = "lzma", b"\x5d\0\0"
_UNREAD = {"zip": b"PK\3\4", "Zstandard": b"\x28\xb5\x2f\xfd", "7-Zip": b"7z\xbc\xaf"}
_WORKBOOKS = b"xl/workbook.", b"opendocument.spreadsheet", b"Index/Document.iwa"  # Excel, Calc and Numbers


def suffix_of(file: File) -> str:
    """In lower case, and under any compression's: ".lg" for x.LG.gz. An open file goes by its `name`."""
    name = file if isinstance(file, str | PathLike) else getattr(file, "name", "")
    suffixes = Path(name).name.lower().split(".")[1:] if isinstance(name, str | PathLike) else []
    return next((f".{each}" for each in reversed(suffixes) if f".{each}" not in _COMPRESSIONS), "")


def read_bytes(file: File, max_bytes: int) -> bytes:
    """Compression is known by content, and `max_bytes` holds both before and after it is undone."""
    most = check_count("max_bytes", max_bytes) + 1
    if isinstance(file, str | PathLike):
        content = read_path(file, most)
    elif hasattr(file, "read"):
        content = _read_open(file, most)
    else:
        raise Refusal(f"Expected a path or an open file, but got {type(file).__name__}; try io.BytesIO.")
    if len(content) > max_bytes:
        raise Refusal(f"The file is larger than the limit of {max_bytes:,} bytes.")
    for module, signature in _COMPRESSIONS.values():
        if content.startswith(signature):
            content = _read_open(import_module(module).open(io.BytesIO(content)), most)
            break
    if len(content) > max_bytes:
        raise Refusal(f"The file expands to more than the limit of {max_bytes:,} bytes.")
    if content.startswith(_UNREAD["zip"]) and any(mark in content for mark in _WORKBOOKS):
        raise Refusal("This is a workbook, which is not read. In your spreadsheet, save it as “CSV UTF-8”.")
    for kind, signature in _UNREAD.items():
        if content.startswith(signature):
            raise Refusal(f"This is a {kind} file. Unpack it first: only gzip, xz and bzip2 are read.")
    if content[257:263] in (b"ustar\0", b"ustar "):
        raise Refusal("This is a tar archive. Unpack it first, and open one of its files.")
    return content.removeprefix(BOM_UTF8)


def write_text(file: File, text: str) -> None:
    """A path is compressed as its suffix says."""
    if isinstance(file, str | PathLike):
        content, suffix = text.encode(), Path(file).suffix.lower()
        if suffix in _COMPRESSIONS:
            content = import_module(_COMPRESSIONS[suffix][0]).compress(content)
        Path(file).write_bytes(content)
        return
    try:
        file.write(text)
    except TypeError:  # a binary file
        file.write(text.encode())


def _read_open(file: IO[Any], most: int) -> bytes:
    try:
        content = file.read(most)
    except UnicodeDecodeError as error:
        raise Refusal("The file is not UTF-8 text. If it is compressed, open it with 'rb'.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise Refusal(f"The file is cut short, damaged or not open for reading ({error}).") from error
    return content.encode(errors="replace") if isinstance(content, str) else content
