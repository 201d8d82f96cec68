from . import steps as steps
from .inference import Exact as Exact
from .inference import exact as exact
from .mode import most_probable as most_probable
from .ordering import TooWide as TooWide
