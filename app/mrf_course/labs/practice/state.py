"""Which exercise is on the page. The browser sends answers to `content.answer`, as for any question."""

import secrets

import param

from ...experiment import LabState, action, seed_setting

TOPICS = {
    "z": "The partition function",
    "marginal": "A marginal under evidence",
    "mode": "The most probable state",
    "cliques": "Maximal cliques",
    "separation": "Separation",
    "moralization": "Moralisation",
    "conditional": "A Gibbs conditional",
    "acceptance": "An acceptance probability",
    "width": "An elimination width",
    "message": "A message",
    "gaussian": "A Gaussian conditional",
}


class PracticeState(LabState):
    title = "Practice"
    summary = "Fresh exercises without end, graded by the engine, each with a worked solution."

    kind = param.Selector(objects={label: kind for kind, label in TOPICS.items()}, label="Topic")
    seed = seed_setting()

    @action
    def another(self) -> None:
        """Not the next seed, or a reader who came back would meet the same exercises again."""
        self.seed = (self.seed + 1 + secrets.randbelow(9_999)) % 10_000

    @action
    def surprise(self) -> None:
        self.kind = secrets.choice([kind for kind in TOPICS if kind != self.kind])
        self.another()
