"""Film a reader in the course, for the README.

Each frame waits for the labs to answer, so the film plays evenly however slow the machine is.

Run: uv run python -m scripts.film_course
"""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Locator, sync_playwright

from tests.support.reader import Reader, launch
from tests.support.server import serving

FILM = Path(__file__).resolve().parents[1] / "docs" / "pictures" / "course.webp"
SIZE = 1024, 576
ARROW = np.array([(0, 0), (0, 26), (7, 20), (12, 30), (17, 28), (12, 18), (20, 18)])


class Camera:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.pointer = reader, np.zeros(2)
        self.frames: list[Image.Image] = []
        self.durations: list[int] = []

    def shoot(self, milliseconds: int) -> None:
        """A screenshot has no pointer, so one is drawn on it."""
        self.reader.page.evaluate("new Promise(requestAnimationFrame)")
        frame = Image.open(io.BytesIO(self.reader.page.screenshot())).convert("RGB")
        ImageDraw.Draw(frame).polygon((ARROW + self.pointer).ravel().tolist(), "black", "white", 2)
        self.frames.append(frame.resize(SIZE, Image.Resampling.LANCZOS))
        self.durations.append(milliseconds)

    def point(self, target: Locator, across: float = 0.5, down: float = 0.5) -> None:
        box = target.bounding_box()
        self.pointer = np.array([box["x"] + across * box["width"], box["y"] + down * box["height"]])
        self.reader.page.mouse.move(*self.pointer)


def read_a_lesson(camera: Camera) -> None:
    camera.reader.open(lesson="why-undirected")
    lab = camera.reader.lab()
    for name in ("B", "D"):
        node = re.compile(f"^{name}")
        camera.point(lab.root.get_by_role("button", name=node))
        camera.shoot(700)
        lab.press(node)
    camera.shoot(900)


def cool_a_lattice(camera: Camera) -> None:
    lab = camera.reader.open_lab("ising", temperature=3.5, size=64)
    slider, step = (
        lab.root.locator("[type=range][data-setting=temperature]"),
        lab.root.get_by_text("Step", exact=True),
    )
    for temperature in [*np.linspace(3.5, 1.8, 14), *[1.8] * 8]:
        slider.fill(f"{round(temperature, 2):g}")
        step.evaluate("button => { for (let sweep = 0; sweep < 15; sweep++) button.click() }")
        lab.settle()
        camera.point(slider, (temperature - 0.5) / 4.5)
        camera.shoot(140)


def cut_out_a_cup(camera: Camera) -> None:
    lab = camera.reader.open_lab("segmentation")
    pad, mouse = lab.root.locator(".pad").first, camera.reader.page.mouse
    lab.press("Clear").set("pen", 0).stroke((0.2, 0.05), (0.05, 0.4), (0.08, 0.9))
    lab.stroke((0.7, 0.05), (0.92, 0.3), (0.9, 0.9)).set("pen", 1)
    path = np.linspace((0.47, 0.14), (0.45, 0.8), 7), np.linspace((0.52, 0.81), (0.74, 0.55), 4)
    for index, point in enumerate(np.concatenate(path)):
        camera.point(pad, *point)
        if index == 0:
            camera.shoot(400)
            mouse.down()
        lab.settle()
        camera.shoot(160)
    mouse.up()
    lab.settle()
    camera.shoot(500)


def decode_a_picture(camera: Camera) -> None:
    lab = camera.reader.open_lab("codes", noise=6.5, iterations=0)
    camera.point(lab.root.get_by_text("Step", exact=True))
    camera.shoot(500)
    while lab.number("Broken checks"):
        lab.press("Step")
        camera.shoot(130)
    camera.shoot(500)


def learn_a_graph(camera: Camera) -> None:
    lab = camera.reader.open_lab("survey").wait_until_stopped()
    slider = lab.root.locator("[type=range][data-setting=penalty]")
    low, high = (float(slider.get_attribute(end)) for end in ("min", "max"))
    for penalty in (0.6, 0.5, 0.4, 0.3, 0.2, 0.1):
        slider.fill(str(penalty))
        lab.settle().wait_until_stopped()
        camera.point(slider, (penalty - low) / (high - low))
        camera.shoot(350)
    camera.shoot(500)


if __name__ == "__main__":
    with sync_playwright() as playwright, serving() as server:
        camera = Camera(Reader(launch(playwright), server.url))
        for scene in (read_a_lesson, cool_a_lattice, cut_out_a_cup, decode_a_picture, learn_a_graph):
            scene(camera)
    first, *others = camera.frames
    first.save(FILM, save_all=True, append_images=others, duration=camera.durations, quality=55)
