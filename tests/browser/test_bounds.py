from playwright.sync_api import expect


def test_the_bounds_close_in_and_a_closed_gap_is_a_proof(reader):
    lab = reader.open_lab("bounds").set("model", "tree")
    for shown in ("ln Z ≤ 155.58", "ln Z ≈ 155.58", "±"):
        expect(lab.root).to_contain_text(shown, timeout=20_000)
    expect(lab.set("length", 4).root).to_contain_text("collapsed")
    assert reader.overflow() == []
    expect(lab.set("show", "energy").root).to_contain_text("proved best")
    expect(lab.set("show", "triangle").root).to_contain_text("0.881")
