"""Which diagram is on show, and how far it has got."""

import param

from mrf_core import Refusal

from ...experiment import LabState, action, parse_setting

SUBJECTS = {  # the title and the last stage
    "min-cut": ("A minimum cut", 8),
    "expansion": ("An expansion move", 5),
    "message": ("One message", 5),
    "junction-tree": ("A junction tree", 6),
    "transitions": ("A Markov chain", 7),
    "precision": ("Removing a Gaussian variable", 4),
    "unrolling": ("A loop, unrolled", 4),
    "borrowing": ("Borrowing strength", 2),
    "rbm": ("Block Gibbs in an RBM", 5),
    "trellis": ("A CRF's trellis", 6),
}


class DiagramState(LabState):
    title = "Algorithms, step by step"
    summary = "Small examples, from a minimum cut to a trellis, with every number in sight."
    pace = 3

    subject = param.Selector(objects={title: name for name, (title, _) in SUBJECTS.items()}, label="Subject")
    stage = param.Integer(default=0, bounds=(0, max(last for _, last in SUBJECTS.values())))

    @param.depends("subject", "stage", watch=True)
    def reset(self) -> None:
        if self.stage > self.last:
            raise Refusal(f"The diagram {self.subject} has stages 0 to {self.last}, so none is {self.stage}.")

    @property
    def last(self) -> int:
        return SUBJECTS[self.subject][1]

    def step(self) -> None:
        self.stage = min(self.stage + 1, self.last)
        self.running = self.running and self.stage < self.last

    @action
    def back(self) -> None:
        self.change({"stage": max(self.stage - 1, 0), "running": False})

    @action
    def choose(self, subject: str) -> None:
        self.change({"subject": parse_setting(DiagramState, "subject", subject), "stage": 0})
