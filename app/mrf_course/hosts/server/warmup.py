"""Compiles or loads the kernels before a reader needs them. `python -m` on this module fills the cache."""

import logging
import os
import threading

import param

from ...content import current_course
from ...experiment import lab_class, lab_names, settings_of
from ...runtime import LabSession

log = logging.getLogger(__name__)

FIRST = ("ising", "explorer")  # the front page and the first lesson

pending: list[str] = []


def warm_up(name: str, every_choice: bool = False) -> None:
    """Open a lab and take a step; with `every_choice`, also once for each option of each selector."""
    variants: list[dict[str, str]] = [{}]
    for key, setting in settings_of(lab_class(name)).items() if every_choice else ():
        if isinstance(setting, param.Selector):
            variants += [{key: str(value)} for value in setting.objects if value != setting.default]
    for settings in variants:
        session = LabSession(name, settings)
        session.advance()
        session.frame()


def start() -> None:
    if os.environ.get("MRF_WARM_UP") != "off":
        current_course()  # first, or the first page would read it while the thread below holds the GIL
        pending[:] = sorted(lab_names(), key=lambda name: FIRST.index(name) if name in FIRST else len(FIRST))
        threading.Thread(target=_warm_up_pending, name="warm-up", daemon=True).start()


def _warm_up_pending() -> None:
    while pending:
        try:
            warm_up(pending[0])
        except Exception:
            log.exception("The lab %r failed to warm up", pending[0])
        del pending[0]


if __name__ == "__main__":
    for lab in lab_names():
        warm_up(lab, every_choice=True)
