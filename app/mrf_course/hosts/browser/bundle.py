"""Every file that the worker needs. Python's own come in packs, one for each package, as bytecode."""

import hashlib
import io
import json
import lzma
import pickle
import re
import subprocess
import zipfile
from functools import partial
from importlib import metadata, resources
from importlib.util import find_spec
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from mrf_core._numba.wasm.linking import kernel_files

from ...content import Course
from ...experiment import lab_class, lab_names, open_lab, pictures
from . import tools
from .rehearsal import rehearsals
from .stand_ins.shipped import picture_name

Files = dict[str, bytes]

_HERE = Path(__file__).parent
_PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
_STANDARD_LIBRARY = "python_stdlib.zip"
# Plain Python, which comes from this environment. The worker fetches the second group when it is imported.
_FIRST = ("mrf_core", "mrf_course", "htpy", "lazy_loader", "markupsafe", "param")
_LATER = ("mrf_lessons", "networkx", "pygments", "yaml", "markdown_it", "mdit_py_plugins", "mdurl")
_DATA = re.compile(r"mrf_core/datasets/files/\w+(?=/)")  # each folder is a pack of its own
_UNUSED = re.compile(
    r"/(__pycache__|tests|testing|_pyinstaller|f2py|include|_examples|v1)/|\.(a|h|pxd|pyx|md|yaml|html)$"
    r"|^(?!mrf_).*\.(pyi|gz)$|(?<!emscripten)\.(so|pyd)$|_tests\.cpython|^pygments/lexers/(?!__|_mapping|python|special)"
    r"|^mrf_course/(classroom|site|hosts/server)/"
)


def python_files() -> Files:
    """Python and NumPy alone, which is all that a reader's own code needs."""
    pyodide = tools.pyodide()
    with zipfile.ZipFile(pyodide / _STANDARD_LIBRARY) as archive:
        library = {name: archive.read(name) for name in archive.namelist()}
    return {
        **_packed({_STANDARD_LIBRARY: library, "numpy": _read(tools.wheels() / "numpy", "numpy")}, pyodide),
        **{name: (pyodide / name).read_bytes() for name in _PYODIDE_FILES},
        "licences.txt": _licences(tools.wheels()).encode(),
        "packs.txt": (_HERE / "packs.py").read_bytes(),
    }


def runtime_files(course: Course) -> Files:
    """By their paths in the one folder that the worker is started on."""
    pyodide, wheels = tools.pyodide(), tools.wheels()
    packages = {name: _installed(name) for name in (*_FIRST, *_LATER)}
    fetched = [path for path in sorted(wheels.iterdir()) if path.suffix in ("", ".py") and path.name != "bin"]
    packages |= {path.stem: _read(path, path.name) for path in fetched}
    kernels = tools.cached(
        "kernels", (_digest(packages["mrf_core"]), (_HERE / "rehearsal.py").read_bytes(), tools.ZIG), _link
    )
    shown = tools.cached(
        "pictures", (_digest(packages["mrf_course"]), _digest(_installed("mrf_assets"))), _decode
    )
    packages["mrf_core"] |= {
        f"mrf_core/_numba/wasm/{path.name}": path.read_bytes() for path in kernels.iterdir()
    }
    first = [name for name in packages if name not in _LATER]
    for path in list(packages["mrf_core"]):
        if folder := _DATA.match(path):
            packages.setdefault(folder[0].replace("/", "."), {})[path] = packages["mrf_core"].pop(path)
    later = [name for name in packages if name not in first]

    files = python_files() | _packed(packages, pyodide)
    return files | {
        **{f"pictures/{path.name}": path.read_bytes() for path in sorted(shown.iterdir())},
        "course.pack": _pack(course),
        "packs.json": json.dumps({"first": first, "later": later}).encode(),
    }


def _installed(name: str) -> Files:
    spec = find_spec(name)
    assert spec and spec.origin, name
    return _read(Path(spec.origin).parent, name)


def _read(root: Path, name: str) -> Files:
    paths = {
        PurePath(name, path.relative_to(root)).as_posix(): path for path in (root, *sorted(root.rglob("*")))
    }
    return {
        name: path.read_bytes() for name, path in paths.items() if not _UNUSED.search(name) and path.is_file()
    }


def _digest(files: Files) -> str:
    digests = [(name, hashlib.sha256(content).digest()) for name, content in sorted(files.items())]
    return hashlib.sha256(repr(digests).encode()).hexdigest()


def _licences(wheels: Path) -> str:
    """Of the libraries and the data that the site hands on."""
    owners = {"yaml": "pyyaml", "markdown_it": "markdown-it-py"}
    names = [owners.get(name, name) for name in (*_FIRST, *_LATER) if not name.startswith("mrf_")]
    libraries = [*metadata.distributions(path=[str(wheels)]), *map(metadata.distribution, names)]
    texts = [
        f"{library.name} {library.version}\n\n{file.read_text(encoding='utf-8')}"
        for library in libraries
        for file in library.files or ()
        if file.parts[0].endswith(".dist-info") and file.name.upper().startswith("LICEN")
    ]
    pyodide = (
        f"{tools.PYODIDE}: Mozilla Public License 2.0. Its source is at https://github.com/pyodide/pyodide."
    )
    data = resources.files("mrf_core.datasets.files").joinpath("CREDITS.md").read_text(encoding="utf-8")
    return "\n\n".join([pyodide, *sorted(texts), data])


def _link(folder: Path) -> None:
    for name, content in kernel_files(rehearsals(), tools.zig(), tools.cache_folder() / "objects").items():
        (folder / name).write_bytes(content)


def _decode(folder: Path) -> None:
    """Each picture as a lab asks for it, since no browser would scale it to the very same pixels."""
    for lab in map(lab_class, lab_names()):
        choices = lab.param.picture.objects if "picture" in lab.param else ()
        for settings in ({}, *({"picture": choice} for choice in choices)):
            open_lab(lab, settings)
    for form, pixels in pictures.DECODED.items():
        (folder / picture_name(*form)).write_bytes(_pack((pixels.shape, pictures.to_bytes(pixels).tobytes())))


def _packed(packages: dict[str, Files], pyodide: Path) -> Files:
    """One run of Pyodide compiles all those that have changed."""
    compiler = _HERE / "bytecode.mjs"
    method = tools.PYODIDE, compiler.read_bytes()
    with TemporaryDirectory() as scratch:

        def compiled(name: str, folder: Path) -> None:
            pack = Path(scratch, name).read_bytes()
            (folder / "pack").write_bytes(_zipped(pickle.loads(pack)) if name == _STANDARD_LIBRARY else pack)

        keys = {name: (_digest(files), *method) for name, files in packages.items()}
        if changed := [name for name in packages if not tools.place(name, keys[name]).exists()]:
            for name in changed:
                Path(scratch, name).write_bytes(pickle.dumps(packages[name]))
            subprocess.run([tools.node(), compiler, pyodide, scratch], check=True)
        folders = {name: tools.cached(name, keys[name], partial(compiled, name)) for name in packages}
    return {
        name if name == _STANDARD_LIBRARY else f"{name}.pack": (folder / "pack").read_bytes()
        for name, folder in folders.items()
    }


def _zipped(files: Files) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _pack(value: Any) -> bytes:
    _Portable(file := io.BytesIO(), 5).dump(value)
    return lzma.compress(file.getvalue())


class _Portable(pickle.Pickler):
    """Keeps the author's folders out of the site."""

    def reducer_override(self, value: Any) -> Any:
        return (PurePosixPath, (value.name,)) if isinstance(value, PurePath) else NotImplemented
