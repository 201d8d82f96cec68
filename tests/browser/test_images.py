import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from support.pictures import as_upload, picture_file, shifted_pair
from support.reader import PHONE
from support.reference import REFERENCE, needs_reference, reference_json

_MEAN_GREY = """(canvas, share) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, Math.ceil(canvas.height * share));
  return data.reduce((sum, value, i) => sum + value * [0.299, 0.587, 0.114, 0][i % 4], 0) / (data.length / 4);
}"""


def mean_grey(lab, top=1):
    """Of the first picture as painted, or of that share of its rows."""
    return lab.root.locator("canvas").first.evaluate(_MEAN_GREY, top)


def downloaded(lab, button):
    with lab.root.page.expect_download() as download:
        lab.press(button)
    with Image.open(download.value.path()) as image:
        return np.asarray(image)


def test_denoising(reader):
    lab = reader.open_lab("denoising")
    assert [lab.readout(label) for label in ("Noisy", "Denoised", "Gap")] == ["7.0 dB", "17.3 dB", "330.0"]
    expect(lab.root.locator(".marks")).to_have_text("¼⅓½1")
    assert lab.press("Reset").readout("Denoised") == "7.0 dB"
    assert lab.press("Step").readout("Iterations") == "1"
    assert lab.set("solver", "annealing").wait_until_stopped().number("Gap") < 330
    assert lab.press("Run").wait_frames(2).press("Pause").number("Iterations") < 200
    assert lab.set("solver", "cut").readout("Gap") == "0.0"
    assert lab.set("beta", 0).set("noise", 10).number("Denoised") == pytest.approx(10, abs=0.3)
    expect(lab.set("chart", "beta").root).to_contain_text("best tried")
    expect(lab.set("chart", "solvers").wait_until_stopped().root.locator("tbody")).not_to_contain_text("—")
    expect(lab.set("chart", "energy").set("solver", "gibbs").root.get_by_text("mean s.d.")).to_be_visible()

    lab.root.get_by_label("Example").select_option("Lower energy, worse picture")
    assert lab.settle().readout("Denoised") == "3.0 dB"
    before = lab.readout("Original")
    assert lab.set("seed", 1).readout("Original") != before

    lab.set("picture", "blank").set("noise", 0).stroke((0.1, 0.5), (0.9, 0.5))
    assert downloaded(lab, "Download the result")[[5, 64], 64].tolist() == [255, 0]
    assert mean_grey(lab.press("Erase my drawing")) == pytest.approx(255)

    lab.set("solver", "icm").set("levels", 32).set("noise_kind", "gaussian").set("noise", 5)
    assert lab.number("Noisy") == pytest.approx(26, abs=0.3)
    solvers = lab.root.locator("[data-setting=solver]")
    expect(solvers).not_to_contain_text("Expansion")
    lab.set("prior", "potts")
    expect(solvers).to_contain_text("Expansion")


def test_segmentation(reader):
    lab = reader.open_lab("segmentation")
    opening = lab.readout("Energy reached")
    assert lab.number("Border length") < lab.number("Border, data") / 3
    assert downloaded(lab.stroke((0.8, 0.05), (0.97, 0.05)), "Download the mask")[17, 460] == 255
    assert lab.press("Undo").readout("Energy reached") == opening
    shading = lab.root.locator(".overlay image").first.get_attribute("href")
    expect(lab.set("shaded", False).root.locator(".overlay image").first).not_to_have_attribute(
        "href", shading
    )
    assert lab.set("contrast", 0).readout("Energy reached") != opening
    assert lab.set("contrast", 1).set("smoothness", 0).readout("Border length") == lab.readout("Border, data")

    lab.set("smoothness", 20).set("pen", 2).root.locator(".pad").focus()
    for key in ("Space", "ArrowUp", "Space"):
        reader.page.keyboard.press(key)
    assert lab.settle().readout("Solver").startswith("Expansion")
    assert lab.press("Clear").readout("Energy reached") == "—"
    assert lab.press("Restore").readout("Energy reached") == opening
    expect(lab.set("picture", "astronaut").root).to_contain_text("NASA")


def test_the_photograph_stays_put_on_a_phone_as_undo_wakes(new_reader):
    lab = new_reader(viewport=PHONE).open_lab("segmentation")
    pad, undo = lab.root.locator(".pad").first, lab.root.get_by_role("button", name="Undo")
    place = "pad => pad.getBoundingClientRect().top + scrollY"
    before = pad.evaluate(place)
    undo.click(force=True)
    expect(undo).to_be_disabled()
    assert lab.settle().notice == ""
    lab.stroke((0.4, 0.3), (0.5, 0.3))
    expect(undo).to_be_enabled()
    assert pad.evaluate(place) == before


def test_stereo(reader):
    lab = reader.open_lab("stereo")
    assert lab.readout("Bad pixels") == "13.0%"
    assert lab.press("Reset").readout("Bad pixels") == "48.3%"
    assert lab.press("Step").number("Bad pixels") < 48
    lab.root.locator(".pad").first.hover()
    assert [int(at) for at in lab.settle().readout("Pixel (x").split(",")] == pytest.approx([192, 144], abs=2)
    expect(lab.set("mark_bad", True).root.locator(".overlay image")).to_have_count(2)
    expect(lab.set("beside", "right").root).to_contain_text("the match")
    assert lab.set("solver", "expansion").wait_until_stopped().readout("Bad pixels") == "0.5%"
    assert "does not fit" in lab.set("prior", "quadratic").notice
    assert lab.set("smoothness", 0).readout("Bad pixels") == "48.3%"

    left, right = map(as_upload, shifted_pair(5))
    assert "one size" in lab.upload(left).upload(as_upload(picture_file([[0]])), 1).notice
    lab.root.locator(".pad").first.hover(position={"x": 9, "y": 9})
    assert "one size" in lab.settle().notice
    lab.upload(right, 1).set("disparities", 6).set("compare", True).wait_until_stopped()
    expect(lab.root.locator("tbody tr", has_text="Belief propagation")).to_contain_text("ms")
    assert (downloaded(lab, "Download the map")[:, 5:] == 255).all()
    assert lab.set("compare", False).set("pair", "scene").readout("Bad pixels") == "48.3%"


@pytest.mark.parametrize("name", ["segmentation", "denoising"])
def test_a_second_upload_asks_before_it_replaces_a_drawing(reader, name):
    first, second = (as_upload(picture_file(np.full((side, side), 255))) for side in (40, 50))
    lab = reader.open_lab(name).upload(second).upload(first).stroke((0.2, 0.2), (0.6, 0.6))
    expect(lab.upload(second).root.locator(".credit")).to_contain_text("40 × 40")  # the question is dismissed
    reader.page.once("dialog", lambda dialog: dialog.accept())
    expect(lab.upload(second).root.locator(".credit")).to_contain_text("50 × 50")


@needs_reference
def test_every_reference_picture_goes_through_the_upload_control(reader):
    lab = reader.open_lab("segmentation")
    for name, expected in reference_json("pictures/expected.json")["files"].items():
        lab.upload(REFERENCE / "pictures" / name)
        expect(lab.root.locator(".credit")).to_contain_text(
            f"picture, {expected['width']} × {expected['height']}"
        )
        assert (lab.notice, mean_grey(lab)) == ("", pytest.approx(expected["mean_grey"], abs=1)), name


def test_a_48_megapixel_phone_photo_comes_upright_and_a_broken_one_changes_nothing(reader, tmp_path):
    strip = np.random.default_rng(0).integers(0, 40, (16, 8000, 1), np.uint8).repeat(3, axis=2)
    strip[:, :4000] += 200  # stored on its side, with the light half on the left
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    photo = tmp_path / "photo.jpg"
    photo.write_bytes(picture_file(np.tile(strip, (375, 1, 1)), "JPEG", quality=92, exif=turned))
    assert 18e6 < photo.stat().st_size < 25e6

    lab = reader.open_lab("denoising").upload(photo).wait_until_stopped()
    expect(lab.root.locator(".credit")).to_have_text("Your picture, 6,000 × 8,000, scaled to 96 × 128")
    assert "cut short" in lab.upload(as_upload(photo.read_bytes()[:100_000])).notice
    assert mean_grey(lab, top=0.45) == pytest.approx(220, abs=5)
