"""The first thing that the worker runs. It unpacks packages, each when it is first imported."""

import gc
import json
import lzma
import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


class Packs:
    """An import finder that finds nothing, but first puts the files where the next finder looks."""

    def __init__(self, download: Callable[[str], Any]) -> None:
        self._download = download
        self._waiting = {
            name for group in json.loads(download("packs.json").to_bytes()).values() for name in group
        }
        self._home = Path(next(path for path in sys.path if path.endswith("site-packages")))

    def load(self, name: str, decompress: Callable[[bytes], bytes] = lzma.decompress) -> Any:
        if not (content := self._download(name)):
            from mrf_core import Refusal

            raise Refusal("Part of the course could not be downloaded. Check your connection, and try again.")
        return pickle.loads(decompress(content.to_bytes()))

    def find_spec(self, name: str, within: list[str] | None, *_: Any) -> None:
        if name in self._waiting:
            # The first lab waits for these, and Zstandard unpacks ten times as fast as LZMA.
            pack = self.load(f"{name}.pack", import_module("compression.zstd").decompress)
            files = {self._home / path: content for path, content in pack.items()}
            for folder in {path.parent for path in files}:
                folder.mkdir(parents=True, exist_ok=True)
            for path, content in files.items():
                path.write_bytes(content)
            self._waiting.remove(name)
            for searched in within or [str(self._home)]:
                sys.path_importer_cache.pop(searched, None)


def start(download: Callable[[str], Any]) -> None:
    """`download` gives a file of the worker's folder as a Uint8Array, at once, or else nothing."""
    gc.set_threshold(50_000)  # imports make many objects, and almost no garbage
    packs = Packs(download)
    sys.meta_path.insert(0, packs)  # type: ignore[arg-type]
    from mrf_course.hosts.browser.stand_ins import install

    install(packs.load)
