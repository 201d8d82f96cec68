from playwright.sync_api import expect

from support.reader import PHONE


def test_editing_observing_solving_and_the_lasso(reader):
    lab = reader.open_lab("gaussian")

    def edit(text):
        lab.root.get_by_label("Q at A, B").fill(text)
        reader.page.keyboard.press("Enter")
        return lab.settle()

    assert edit("0").number("Correlation") == 0
    assert "not positive definite" in edit("-5").notice
    expect(lab.root.get_by_label("Q at A, B")).to_have_value("0")
    assert lab.press("Restore the field").set("axes", "AC").number("Correlation") == 0.408
    assert lab.press("B, not observed").number("Correlation") == 0
    expect(lab.set("mode", "gibbs").press("Step").root).to_contain_text("mean 2.500 and variance 0.500")
    lab.root.get_by_label("Field", exact=True).select_option("rivals")
    assert "diverged" in lab.set("mode", "propagation").press("Run").wait_until_stopped().readout("Sweeps")
    assert lab.set("mode", "lasso").readout("Edges kept") == "6 of 10"
    assert lab.set("data", "sachs").set("alpha", 0.2).readout("Accepted") == "6 of 18"
    assert reader.overflow() == []


def test_smoothing_hiding_and_placing_sensors(reader):
    lab = reader.open_lab("counties")
    assert lab.readout("Smoothed") == "3.80 ± 0.45"
    lab.root.locator("[data-shows=raw] [data-arguments*=Ashe]").click()
    assert lab.settle().set("hide", True).readout("Predicted") == "2.23 ± 1.17"
    lab.press("Choose the likeliest τ")
    expect(lab.root.get_by_label("Smoothing τ, typed")).to_have_value("1.4446")
    doubt = lab.set("mode", "sensors").number("Largest")
    assert lab.press("Add one where least sure").number("Largest") < doubt
    assert lab.stroke((0.52, 0.52)).number("Sensors") == 22
    assert reader.overflow() == []


def test_a_tap_a_double_click_and_a_key_each_place_one_sensor(new_reader):
    lab = new_reader(viewport=PHONE, has_touch=True).open_lab("counties", mode="sensors", scattered=1)
    pad = lab.root.locator(".pad").first
    pad.tap(position={"x": 150, "y": 20})
    assert lab.settle().number("Sensors") == 2
    pad.dblclick()
    assert lab.settle().number("Sensors") == 3
    for key in ("ArrowLeft", "Space") * 2:
        pad.press(key)
    assert lab.settle().number("Sensors") == 5
