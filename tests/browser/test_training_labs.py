import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def train(lab, frames):
    return lab.press("Train").wait_frames(frames).press("Pause")


def described(lab, index):
    return lab.root.locator("canvas").nth(index).get_attribute("aria-label")


def test_learning(reader):
    lab = reader.open_lab("learning")
    lab.set("model", "triangle").set("rows", 0).set("copy", True).press("Train").wait_until_stopped()
    spent = lab.root.locator(".transport").get_by_role("button", name="Train")
    expect(spent).to_be_disabled()
    expect(spent).to_be_focused()
    assert [lab.readout(name) for name in ("data", "fitted", "copied")] == ["0.714", "0.714", "0.784"]

    assert lab.set("model", "parity").readout("KL") == "0.531"
    expect(lab.root).to_contain_text("Converged at step 0")
    assert lab.set("triple", True).set("method", "pseudo-likelihood").press("Step").number("KL") < 0.5

    assert lab.set("task", "edges").press("Step").press("Step").readout("True edges") != "0 of 7"
    assert lab.set("l1", 0.1).readout("True edges") == "0 of 7"
    assert lab.set("task", "compare").press("Step").readout("Data sets") == "1"
    assert lab.set("seed", 3).readout("Data sets") == "0"


def test_rbm(reader):
    lab = reader.open_lab("rbm")
    expect(lab.root).to_contain_text("Alpaydin")
    assert lab.set("pictures", "bars").readout("Exact log") == "−11.09"
    assert train(lab, 20).number("Exact log") > -8

    dreams = lab.root.locator("canvas").nth(2)
    for button in ("Dream again", "One sweep"):
        before = dreams.evaluate("canvas => canvas.toDataURL()")
        lab.press(button)
        assert dreams.evaluate("canvas => canvas.toDataURL()") != before
    lab.press("Wipe").stroke((0.1, 0.1), (0.9, 0.1)).set("pen", "blank").stroke((0.1, 0.9))
    assert described(lab, 3).endswith("1111 ???? ???? 0???.")
    assert described(lab.press("Another picture"), 3).endswith("???? ????.")

    for name, value in ("chains", "data"), ("k", 3), ("steady", True), ("pictures", "digits"), ("hidden", 36):
        expect(lab.press("Step").set(name, value).root).to_contain_text("Step 0 of")
    assert lab.readout("Exact log") == "too costly"
    assert "diverged" in lab.set("rate", 1000).press("Step").notice


def test_crf(reader):
    lab = train(reader.open_lab("crf"), 20)
    assert lab.number("CRF, held out") > lab.number("Classifier, held out") > 60
    lab.root.get_by_label("Try a sentence").select_option("They zorp the zorp.")
    expect(lab.root.locator(".trellis")).to_contain_text("zorp*")
    expect(lab.set("show", "viterbi").root.locator(".pointer")).to_have_count(4 * 10)

    expect(lab.set("sentence", "<i>hello</i>").root.locator(".trellis thead")).to_have_text("<*i>hello*<*/i>")
    assert "too long" in lab.set("sentence", "a " * 70).notice
    expect(lab.set("sentence", "").root).to_contain_text("nothing to tag")
    assert lab.set("rate", 10).number("CRF, held out") < 20


def test_ebm(reader):
    lab = reader.open_lab("ebm")
    assert train(lab, 15).number("Log-likelihood") > -2.5
    for name, value in ("langevin_steps", 2), ("persistent", False), ("rate", 10), ("method", "nce"):
        expect(lab.press("Step").set(name, value).root).to_contain_text("Step 0 of")

    presets = lab.root.get_by_label("Points", exact=True)
    assert "400 data points" not in described(lab.stroke((0.2, 0.2), (0.6, 0.3)), 0)
    expect(presets).to_have_value("Your own")
    presets.select_option("ring")
    assert "400 data points" in described(lab.settle(), 0)


def test_gnn(reader):
    lab = reader.open_lab("gnn")
    assert lab.set("loops", 0).set("rounds", 8).readout("propagation") == "0.000"
    assert lab.set("rounds", 1).number("propagation") > 0
    untrained = lab.set("rounds", 5).set("graph", 2).number("network")
    assert train(lab, 20).number("network") < untrained
    lab.root.locator("[data-action=look_at]").nth(2).click()
    expect(lab.root).to_contain_text("P(C=+1)")
    assert lab.press("Reset").number("network") == untrained
