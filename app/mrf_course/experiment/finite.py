"""The state of a lab whose run comes to an end."""

import param

from .state import LabState


class FiniteRun(LabState):
    """A lab gives `done` and `update`, and its `reset` clears `has_run`. Run starts a finished one again."""

    has_run = False
    when_over = "This run is over. Press Reset to start again."

    @property
    def done(self) -> bool:
        raise NotImplementedError

    def update(self, whole_frame: bool) -> None:
        """Make one step, or as many as belong in a frame."""
        raise NotImplementedError

    @property
    def not_in_link(self) -> str:
        return "the run so far" if self.has_run else ""

    def step(self) -> None:
        if self.done:
            self.notice = self.when_over
        else:
            self.has_run = True
            self.update(whole_frame=False)

    def advance(self) -> None:
        if not self.done:
            self.has_run = True
            self.update(whole_frame=True)
        self.running = not self.done

    @param.depends("running", watch=True)
    def _run_again(self) -> None:
        if self.running and self.done:
            self.reset()
