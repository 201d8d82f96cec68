"""One class for each kind of question, and exercises that the engine sets."""

from .base import Question, Verdict
from .choice import ChoiceQuestion
from .code import CodeQuestion
from .kinds import read_question
from .nodes import NodeQuestion
from .number import NumberQuestion
