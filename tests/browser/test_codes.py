from playwright.sync_api import expect


def test_a_picture_is_repaired_and_seven_bits_are_stepped(reader):
    lab = reader.open_lab("codes")
    wrong = lab.root.locator('[data-shows="wrong"] dd')
    expect(wrong).to_have_text("0.0%")
    lab.set("noise", 12)
    expect(wrong).not_to_have_text("0.0%")

    lab.set("mode", "bits").set("noise", 10).press("Step")
    expect(lab.root).to_contain_text("Check P hears")
    lab.root.get_by_label("B 1, received as 1, belief in 1: 0.744").click()
    expect(lab.root.get_by_label("Check P, satisfied")).to_be_visible()
    assert reader.overflow() == []


def test_the_builder_draws_its_factor_graph(reader):
    lab = reader.open_lab("builder")
    expect(lab.root.locator(".factor-square")).to_have_count(0)
    lab.root.get_by_label("Draw the factor graph").check()
    expect(lab.root.locator(".factor-square")).to_have_count(4)
    expect(lab.root.locator(".graph .edge")).to_have_count(8)
    lab.root.locator(".factor-square").first.click()
    expect(lab.root.locator(".factor-square.chosen")).to_have_count(1)
