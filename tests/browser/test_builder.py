import re

from playwright.sync_api import expect


def type_into(lab, label, text):
    box = lab.root.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")
    return lab.settle()


def choose(lab, label, value):
    lab.root.get_by_label(label, exact=True).select_option(value)
    return lab.settle()


def test_a_model_is_drawn_compared_saved_and_linked(new_reader, tmp_path):
    reader = new_reader(permissions=["clipboard-read", "clipboard-write"])
    lab, page = reader.open_lab("builder", model="blank"), reader.page
    lab.root.locator("[data-blank]").click(position={"x": 420, "y": 120})
    type_into(lab.settle(), "Name", "<i>Sky")
    assert type_into(lab, "States", "sun, cloud, rain").number("Exact Z") == 6

    lab.press("Add factor").press("A")
    lab.root.get_by_role("button", name="<i>Sky", exact=True).press("Enter")
    lab.settle().press("Create ψ(A, <i>Sky)")
    assert type_into(lab, "ψ(A, <i>Sky) at A=1, <i>Sky=rain", "5").number("Exact Z") == 10
    assert choose(lab.press("Select A"), "Evidence", "1").number("Exact Z") == 7
    assert lab.press("Undo").number("Exact Z") == 10
    assert lab.press("Redo").number("Exact Z") == 7
    node = lab.root.locator("[data-drag]").first
    node.press("ArrowDown")
    expect(node).to_have_attribute("data-at", "0.3 0.55")

    assert lab.set("method", "gibbs").set("seed", 3).number("Largest error") < 0.07
    lab.press("Run on")
    expect(lab.root.locator(".approximation")).not_to_contain_text(": 1,000 sweeps")
    expect(lab.press("Reset").root.locator(".approximation")).to_contain_text(": 1,000 sweeps")
    assert lab.set("temperature", 0.5).number("Exact Z") == 27
    lab.press("Copy Python")
    expect(lab.root.locator(".notice")).to_contain_text("Copied")
    assert "'<i>Sky': ['sun', 'cloud', 'rain']" in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as saved:
        lab.press("Save UAI")

    expect(page).to_have_url(re.compile("temperature=0.5"))
    page.reload()
    assert reader.lab().number("Exact Z") == 27
    lab.press("ψ(A, <i>Sky)")  # the reload kept A selected
    assert lab.press("Delete factor").press("Delete variable").number("Exact Z") == 3
    assert lab.upload(saved.value.path()).number("Exact Z") == 27
    (tmp_path / "seen.evid").write_text("1 1 2")
    assert lab.upload(tmp_path / "seen.evid", 1).number("Exact Z") == 25
    (tmp_path / "logs.LG").write_text("MARKOV 1 2 1 1 0 2 0 1")
    assert lab.set("temperature", 1).upload(tmp_path / "logs.LG").number("Exact Z") == 3.718  # 1 + e
    assert choose(lab.set("temperature", 0.5), "Model", "edge").number("Exact Z") == 20

    expect(choose(lab, "Task", "icm").root).to_contain_text("Not yet.")
    expect(type_into(lab, "ψ(A, B) at A=1, B=1", "9").root).to_contain_text("Solved.")
    assert "counterexample:icm" in page.evaluate("localStorage['mrf:progress']")
    expect(lab.press("Start the task again").root).to_contain_text("Not yet.")


def test_the_focus_stays_in_the_editor_when_a_pressed_button_goes(reader):
    lab = reader.open_lab("builder", model="chain").press("Select B")
    for name in ("ψ(B, C)", "Delete factor", "Select C", "Delete variable", "Add factor", "Cancel"):
        lab.root.get_by_role("button", name=name, exact=True).press("Enter")
        expect(lab.settle().root.locator(":focus")).to_have_count(1)


def test_a_second_enter_after_deleting_a_factor_deletes_no_variable(reader):
    lab = reader.open_lab("builder", model="edge")
    lab.root.get_by_role("button", name="Delete factor").focus()
    for _ in range(2):
        reader.page.keyboard.press("Enter")
        assert lab.settle().number("Exact Z") == 4
        expect(lab.root.get_by_role("group", name="The selection")).to_be_focused()


def test_control_z_undoes_an_edit(reader):
    lab = reader.open_lab("builder")
    before = lab.readout("Exact Z")
    after = lab.press("Delete factor").readout("Exact Z")
    for keys, z in ("Control+z", before), ("Control+Shift+z", after):
        reader.page.keyboard.press(keys)
        assert lab.settle().readout("Exact Z") == z and before != after
