"""Learning from data: `fit` for a model's tables, `learn` for its graph, and four small deep models."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
