"""Photograph each lab in both themes, for the list of labs and the chapter cards.

Run: uv run python -m scripts.draw_thumbnails [LAB...]
"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from mrf_course.experiment import lab_names
from tests.support.reader import Reader, launch
from tests.support.server import serving

FOLDER = Path(__file__).resolve().parents[1] / "assets" / "thumbnails"
SIZE = 560, 300  # at most; twice what a card shows
DRAWING = ".picture .frame, .graph, .plot, .scroll, form.question"  # the first of these is taken
SETTINGS: dict[str, dict[str, object]] = {
    "crf": {"running": "true"},
    "diagram": {"stage": 8},
    "ebm": {"running": "true"},
    "elimination": {"order": "ACGI"},
    "gaussian": {"mode": "mean-field", "model": "pair", "running": "true"},
    "ising": {"temperature": 2.27, "size": 128},
    "sampler": {"running": "true"},
    "listing": {"part": "gibbs"},
    "phases": {"running": "true"},
    "practice": {"kind": "separation"},
}
PARTS = {
    "codes": ".row:has(.picture)",
    "gaussian": ".plot",
    "denoising": ".row:has(.picture)",
    "practice": ".question fieldset",
    "sampler": ".plot",
}
NARROW = {"listing", "practice", "quiz"}  # text, which would be lost in a wide picture

if __name__ == "__main__":
    with sync_playwright() as playwright, serving() as server:
        reader = Reader(launch(playwright), server.url)
        for name in sys.argv[1:] or lab_names():
            settings = SETTINGS.get(name, {})
            reader.page.set_viewport_size({"width": 640 if name in NARROW else 1366, "height": 768})
            for theme in ("light", "dark"):
                lab = reader.open_lab(name, theme=theme, **settings)
                reader.page.wait_for_timeout(9000 if "running" in settings else 700)  # to train, or to paint
                shot = lab.root.locator(PARTS.get(name, DRAWING)).locator("visible=true").first.screenshot()
                picture = Image.open(io.BytesIO(shot))
                picture.thumbnail(SIZE)
                picture.save(FOLDER / f"{name}-{theme}.webp", quality=70, method=6)
