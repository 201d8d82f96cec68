"""`show` in a user's own Panel app and in JupyterLab, each under a path and behind a proxy."""

import json
import os
import sys

import pytest
from playwright.sync_api import expect

from support.link import link_to
from support.reader import PATIENCE, Lab
from support.server import serving

pytestmark = pytest.mark.slow

ISING = """
import panel as pn, mrf_course
lab = mrf_course.show("ising", temperature=1.0, size=64, running=True)
row = pn.Row(pn.widgets.FloatSlider.from_param(lab.state.param.temperature, width=160), lab)
"""
OTHERS = """
import mrf_core as mrf
model = mrf.Model({"Rain": ["no", "yes"], "Wet": 2})
model.add_factor(["Rain", "Wet"], [[30, 5], [1, 10]])
explorer = mrf_course.show("explorer")
toggle = pn.widgets.Button(name="From Python", on_click=lambda _: explorer.state.toggle("B"))
others = mrf_course.show("builder", model=model), explorer, toggle, mrf_course.show("quiz")
pn.Column(row, *others, sizing_mode="stretch_width").servable()
"""


def heat_from_a_stock_slider(page):
    lab = Lab(page.locator(".lab").first).settle().wait_frames(10)
    assert abs(lab.number("|M|")) > 0.95
    page.locator(".noUi-handle").first.press("End")
    expect(lab.root.locator("[type=range]").first).to_have_value("5")
    assert abs(lab.wait_frames(60).number("|M|")) < 0.3
    lab.set("temperature", 3.25)
    expect(page.locator(".bk-slider-value").first).to_have_text("3.25")
    expect(lab.root.locator(".plot canvas").first).to_be_visible()
    return lab


def test_labs_stand_in_a_users_own_panel_app(new_reader, tmp_path):
    (tmp_path / "app.py").write_text(ISING + OTHERS)
    command = [sys.executable, "-m", "panel", "serve", "app.py", "--prefix", "/mine", "--liveness"]
    options = {"prefix": "/mine", "health": "/liveness", "BOKEH_ALLOW_WS_ORIGIN": "*"}
    with serving(command, cwd=tmp_path, **options) as server, link_to(server, 0.02) as proxy:
        reader = new_reader(proxy.url.replace("/app", "/mine/app"))
        reader.page.route("**/favicon.ico", lambda route: route.fulfill())  # Panel has none under a prefix
        page = reader.open()
        heat_from_a_stock_slider(page).press("Pause")

        builder = reader.lab(1)
        assert builder.number("Exact Z") == 46
        expect(builder.root).to_contain_text("Rain")
        explorer = reader.lab(2)
        page.get_by_role("button", name="From Python").click()
        expect(explorer.root.locator(".strip")).to_contain_text("11101")
        expect(explorer.root.locator(".katex").first).to_be_visible()

        question = reader.lab(3).root.locator("form:visible")
        question.get_by_role("radio").first.check()
        question.get_by_role("button", name="Check").click()
        expect(question.locator(".verdict")).to_be_visible()
        page.close()
        assert "Traceback" not in server.log


def test_a_lab_runs_over_a_notebooks_own_comms(new_reader, tmp_path):
    if not os.environ.get("CI"):
        pytest.importorskip("jupyterlab", reason="Run `uv sync --group notebook` to get JupyterLab.")
    cell = {"cell_type": "code", "id": "1", "metadata": {}, "outputs": [], "execution_count": None}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    notebook = {"cells": [{**cell, "source": ISING + "row"}], "metadata": kernel, "nbformat": 4}
    (tmp_path / "lab.ipynb").write_text(json.dumps({**notebook, "nbformat_minor": 5}))
    command = [
        *(
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--IdentityProvider.token=test",
        ),
        *("--ServerApp.base_url=/user/ada", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    options = {"prefix": "/user/ada", "health": "/api", "address_flag": "--ip", "HOME": str(tmp_path)}
    with serving(command, cwd=tmp_path, **options) as server, link_to(server, 0.02) as proxy:
        reader = new_reader(proxy.url.replace("/app", "/user/ada/lab/tree/lab.ipynb"))
        page = reader.open(token="test")
        page.get_by_text("| Idle").wait_for(timeout=PATIENCE)
        page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
        heat_from_a_stock_slider(page)
        page.close()
        server.process.terminate()  # so that it stops its kernel
        server.process.wait()
    reader.faults[:] = [
        fault for fault in reader.faults if "left the origin" in fault
    ]  # the rest is Jupyter's
