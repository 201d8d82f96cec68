"""The builder's `model` setting: a preset's name, or a whole drawing. Kept links must go on opening.

Version 1 is "1." and then the unpadded URL-safe Base64 of a zlib stream of UTF-8 JSON:
[[[name, [state, …], x, y, observed or null], …], [[[variable, …], [entry, …]], …]].
To change that, add a version and keep reading this one. The limits may rise but never fall.
"""

import base64
import json
import zlib

import numpy as np
from pydantic import TypeAdapter

from mrf_core import Refusal

from .drawing import Drawing, Factor, Variable, numbered, per_cent
from .examples import EXAMPLES, Example

MAX_LINK = 7000  # characters; with the address and the other settings, under the 8 KB that proxies allow
MAX_UNPACKED = 2**20  # bytes
TOO_LARGE = "too-large-for-a-link"

PRESETS = {"blank": Example("Start afresh", {"A": (0.3, 0.5)}, {}), **EXAMPLES}
_VERSION_1 = TypeAdapter(tuple[tuple[Variable, ...], tuple[Factor, ...]])


def encode(drawing: Drawing) -> str:
    text = json.dumps([drawing.variables, drawing.factors], separators=(",", ":"), ensure_ascii=False)
    packed = "1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")
    return packed if len(packed) <= MAX_LINK else TOO_LARGE


def decode(text: str) -> Drawing:
    if text.lower() in PRESETS:
        return _from_example(PRESETS[text.lower()])
    if text == TOO_LARGE:
        raise Refusal("The model was too large to go in a link. Open its UAI file instead.")
    version, dot, packed = text.partition(".")
    if not (dot and version.isdecimal()):
        raise Refusal(f"There is no model called “{text[:40]}”. The presets are {', '.join(PRESETS)}.")
    if version != "1":
        raise Refusal("This model comes from a newer version of the course.")
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_UNPACKED)
        if not stream.eof:
            raise Refusal("The stream is cut short, or unpacks to more than the limit.")
        variables, factors = _VERSION_1.validate_json(content)
    except (ValueError, zlib.error):
        raise Refusal("The model in this link is damaged or cut short. Copy the whole link.") from None
    return Drawing(variables, factors)


def _from_example(example: Example) -> Drawing:
    names = list(example.places)
    return Drawing(
        tuple(Variable(name, numbered(2), *per_cent(*at)) for name, at in example.places.items()),
        tuple(
            Factor(tuple(map(names.index, scope)), tuple(np.ravel(table).astype(float).tolist()))
            for scope, table in example.tables.items()
        ),
    )
