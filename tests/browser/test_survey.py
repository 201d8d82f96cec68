from playwright.sync_api import expect


def test_survey(reader, tmp_path):
    lab = reader.open_lab("survey").wait_until_stopped()
    assert lab.set("structure", "tree").readout("Held out, 87") == "−6.51"
    lab.root.get_by_role("button", name="Edge handicapped-infants to education-spending").press("Enter")
    expect(lab.root.get_by_label("Down – across")).to_have_value("1-12")
    expect(lab.press("physician-fee-freeze").root.locator("td b").first).to_contain_text("%")
    name = lab.root.locator("td, th").get_by_role("button", name="crime")
    name.click()
    expect(name).to_have_attribute("aria-pressed", "true")
    assert lab.press("Use the cross-validated λ").number("Held out, 87") > -6.25

    file = tmp_path / "poll.csv"
    file.write_text("Poll\nid;tea;milk\n" + "".join(f"{i};{'yn'[i % 2]};{'NY'[i % 2]}\n" for i in range(60)))
    assert "'id' looks like an id, with a different value in nearly every row." in lab.upload(file).notice
    assert lab.wait_until_stopped().readout("Edges") == "1 of 1"
    lab.root.get_by_role("link", name="Open in the builder").click()
    expect(reader.page.locator(".builder-marginals")).to_contain_text("milk")
