import io

import numpy as np
import pytest
from PIL import Image, ImageOps

import mrf_core as mrf
from mrf_core.imaging import MAX_BYTES, read_picture
from support.reference import REFERENCE, needs_reference, reference_json

EXPECTED = reference_json("pictures/expected.json", {"files": {}})["files"]
FORMATS = ["JPEG", "PNG", "HEIF", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"]
ROWS, COLUMNS = np.indices((64, 96))
RAMPS = Image.fromarray(np.stack([4 * ROWS, 2 * COLUMNS, ROWS + COLUMNS], axis=2).astype(np.uint8))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@needs_reference
@pytest.mark.parametrize("name", EXPECTED)
def test_reference_pictures(name):
    path, expected = REFERENCE / "pictures" / name, EXPECTED[name]
    grey, color = mrf.read_image(path), mrf.read_image(path, color=True)
    assert (
        grey.shape
        == read_picture(path, max_side=16).original_shape
        == (expected["height"], expected["width"])
    )
    assert 255 * grey.mean() == pytest.approx(expected["mean_grey"], abs=0.6)
    assert np.abs(color @ [0.299, 0.587, 0.114] - grey).max() < 1 / 255


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_and_not_clipped(kind):
    values = np.array([[0, 200, 13107], [32768, 52428, 65535]], np.uint16)
    assert mrf.read_image(saved(Image.fromarray(values), kind)) == pytest.approx(values / 65535)
    dark = saved(Image.fromarray(np.full((8, 8), 200, np.uint16)), kind)
    assert mrf.read_image(dark, True, 4) == pytest.approx(np.full((4, 4, 3), 200 / 65535))


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_whole_or_refused(kind):
    data = saved(RAMPS, kind)
    assert np.abs(mrf.read_image(data, color=True) - np.asarray(RAMPS) / 255).mean() < 0.02
    for length in (10, len(data) // 2, len(data) * 3 // 4):
        with pytest.raises(ValueError, match="damaged"):
            mrf.read_image(data[:length])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright(kind, orientation):
    tagged = RAMPS.copy()
    tagged.getexif()[0x0112] = orientation
    data = saved(RAMPS, kind, exif=tagged.getexif().tobytes())
    upright = np.asarray(ImageOps.exif_transpose(tagged).reduce(4)) / 255
    picture = read_picture(data, color=True, max_side=24)
    assert picture.original_shape == ((96, 64) if orientation > 4 else (64, 96))
    assert np.abs(picture.pixels - upright).mean() < 0.02


@pytest.mark.parametrize(("mode", "thumbnails"), [("RGB", []), ("RGBA", []), ("L", []), ("RGB", [128])])
def test_a_heic_that_is_scaled_far_down_gives_what_its_pixels_give(mode, thumbnails):
    image = RAMPS.resize((451, 301)).convert(mode)
    if mode == "RGBA":
        image.putalpha(image.getchannel("R"))
    image.getexif()[0x0112] = 6
    exif = image.getexif().tobytes()
    image.info["thumbnails"] = thumbnails
    heic, png = (read_picture(saved(image, kind, exif=exif), True, 30) for kind in ("HEIF", "PNG"))
    assert heic.original_shape == png.original_shape == (451, 301)
    assert np.abs(heic.pixels - png.pixels).mean() < 0.02


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "CMYK", "LAB", "F"])
@pytest.mark.parametrize("color", [False, True])
def test_each_mode(mode, color):
    grey = RAMPS.convert("L")
    image = (RAMPS if mode in ("LAB", "CMYK") else grey).convert(mode)
    pixels = mrf.read_image(saved(image, "TIFF"), color, max_side=12)
    pixels = pixels @ [0.299, 0.587, 0.114] if color else pixels
    assert np.abs(pixels - np.asarray(grey.reduce(8)) / 255).mean() < 0.02


def test_transparency_lies_over_white():
    pixels = np.array([[[0, 0, 0, 0], [0, 0, 0, 51], [0, 0, 0, 255]]], np.uint8)
    assert mrf.read_image(saved(Image.fromarray(pixels), "PNG")).tolist() == [[1, 0.8, 0]]


def test_paths_bytes_and_files_agree(tmp_path):
    path = tmp_path / "misnamed.JPG"
    path.write_bytes(saved(RAMPS, "PNG"))
    just_written = io.BytesIO()
    RAMPS.save(just_written, "PNG")
    for source in (str(path), path.read_bytes(), just_written):
        assert np.array_equal(mrf.read_image(source, max_side=500), mrf.read_image(path))
    with pytest.raises(ValueError, match="No such file"):
        mrf.read_image(tmp_path / "absent.png")
    with path.open() as text, pytest.raises(ValueError, match="'rb'"):
        mrf.read_image(text)


def test_a_phone_photograph_is_decoded_at_reduced_size(monkeypatch):
    data = saved(Image.new("L", (8000, 6000), 51), "JPEG")
    sizes, resize = [], Image.Image.resize
    monkeypatch.setattr(
        Image.Image, "resize", lambda image, *a, **k: sizes.append(image.size) or resize(image, *a, **k)
    )
    picture = read_picture(data, max_side=512)
    assert (picture.original_shape, sizes) == ((6000, 8000), [(1000, 750)])
    assert np.array_equal(picture.pixels, np.full((384, 512), 0.2))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(ValueError, match="80 megapixels"):
        mrf.read_image(f"P5 {side} {side} 255 ".encode(), max_side=64)


def test_other_files_are_refused():
    for data in (b"", b"name,score\n", b"%PDF-1.4", b"<svg/>", saved(RAMPS, "EPS")):
        with pytest.raises(ValueError, match="not a picture"):
            mrf.read_image(data)
    with pytest.raises(ValueError, match="64 MB"):
        mrf.read_image(bytes(MAX_BYTES + 1))


@pytest.mark.parametrize(
    ("values", "kind"),
    [([0.5, 1.02], "f4"), ([127.5, 256], "f4"), ([128, 255], "i4"), ([32768, 65535], "i4")],
)
def test_a_tiff_of_32_bits_finds_its_white(values, kind):
    file = saved(Image.fromarray(np.array([values], kind)), "TIFF")
    assert mrf.read_image(file)[0] == pytest.approx([0.5, 1], abs=1 / 255)


def test_a_signed_tiff_is_refused_but_a_noisy_one_is_not():
    signed = np.random.default_rng(0).normal(size=(20, 20)).astype(np.float32)
    with pytest.raises(mrf.Refusal, match="below 0"):
        mrf.read_image(saved(Image.fromarray(signed), "TIFF"))
    noisy = 0.3 + 0.2 * signed
    assert mrf.read_image(saved(Image.fromarray(noisy), "TIFF")) == pytest.approx(noisy.clip(0, 1))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_damaged_metadata_does_not_spoil_the_pixels(kind):
    damaged = saved(RAMPS, kind, exif=b"Exif\0\0garbage!!", dpi=(72, 72))
    np.testing.assert_array_equal(mrf.read_image(damaged), mrf.read_image(saved(RAMPS, kind)))
