"""Decodes a picture with Pillow."""

import io
import struct
from contextlib import suppress

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from ..errors import Refusal
from .reading import DAMAGED, MAX_PIXELS, NO_PICTURE, TOO_LARGE, Picture, scaled

pillow_heif.register_heif_opener()
_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM")  # none of them runs a program
_NAMES = "JPEG, PNG, HEIC, WebP, AVIF, GIF, BMP, TIFF or PGM/PPM"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_GAP = 3  # a picture is shrunk by quick means only down to this many times its final size
_DECODER_ERRORS = (OSError, EOFError, SyntaxError, ValueError, RuntimeError, struct.error)


def decode(data: bytes, color: bool, max_side: int | None) -> Picture:
    try:
        Image.init()
        image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])
        if image.width * image.height <= MAX_PIXELS:
            return _decode(image, data, color, max_side)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise Refusal(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise Refusal(f"{NO_PICTURE} Use {_NAMES}.") from error
    except Refusal:
        raise
    except _DECODER_ERRORS as error:
        raise Refusal(DAMAGED) from error
    raise Refusal(TOO_LARGE)


def _decode(image: Image.Image, data: bytes, color: bool, max_side: int | None) -> Picture:
    if image.format == "TIFF":  # Pillow turns these upright itself, as it loads them
        image.load()
    width, height = image.size
    size = scaled(image.size, max_side)
    spare = _GAP if image.format == "HEIF" else 1  # its draft is a thumbnail, and those are coarse
    drafted = image.draft(None, (spare * size[0], spare * size[1])) if size != image.size else None
    box = drafted[1] if drafted else None
    factor = min(width // size[0], height // size[1]) // _GAP
    if image.format == "HEIF" and not drafted and factor > 1:
        image, box = _reduced_heif(data, factor, color), (0, 0, width / factor, height / factor)
    image.load()
    turn = None
    with suppress(*_DECODER_ERRORS):  # damaged metadata leaves the pixels as good as ever
        turn = image.getexif().get(ExifTags.Base.Orientation)
    image, white = _opaque(image, color)
    image = image.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=_GAP)
    if turn in _UPRIGHT:
        image = image.transpose(_UPRIGHT[turn])
    pixels = np.asarray(image, dtype=np.float64)
    pixels /= white
    np.clip(pixels, 0, 1, out=pixels)
    if color and pixels.ndim == 2:
        pixels = np.repeat(pixels[..., None], 3, axis=2)
    return Picture(pixels, (width, height) if turn in (5, 6, 7, 8) else (height, width))


def _reduced_heif(data: bytes, factor: int, color: bool) -> Image.Image:
    """Strip by strip, since Pillow's own copy would more than double the memory. It comes upright."""
    heif = pillow_heif.open_heif(io.BytesIO(data))
    pixels, (width, height) = heif.data, heif.size
    reduced = Image.new("RGB" if color else "L", (-(-width // factor), -(-height // factor)))
    for top in range(0, height, 32 * factor):
        size = width, min(32 * factor, height - top)
        strip = Image.frombytes(heif.mode, size, pixels[top * heif.stride :], "raw", heif.mode, heif.stride)
        reduced.paste(_opaque(strip, color)[0].reduce(factor), (0, top // factor))
    return reduced


def _opaque(image: Image.Image, color: bool) -> tuple[Image.Image, float]:
    """The picture over white, in a mode that scales smoothly, and the value of white."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
        values = np.nan_to_num(np.asarray(image).astype(np.float32), copy=False, posinf=0, neginf=0)
        brightest = float(values.max())
        if -values.sum(where=values < 0) > values.sum(where=values > 0) / 4:  # noise leaves far less
            raise Refusal("Much of the picture is below 0, and would turn black. Scale it to 0..1 first.")
        # A TIFF of 32 bits does not say what is white, and processing can leave it a little over.
        unscaled = image.mode == "F" or (image.mode == "I" and image.format == "TIFF")
        ranges = (1.0, 255.0, 65535.0) if unscaled else (65535.0,)
        white = next((top for top in ranges if brightest < 2 * top), brightest)
        if "transparency" in image.info:
            values[values == image.info["transparency"]] = white
        return Image.fromarray(values), white
    mode = "RGB" if color else "L"
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    if image.mode == "LAB":
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode), 255.0
