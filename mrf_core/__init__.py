"""A fast engine for discrete Markov random fields: P(x) ∝ exp(−E(x)/T).

After `import mrf_core as mrf`, every name and subpackage below is at hand; each is imported on first use.
Build a `Model` or a `grid`, and then ask a solver:

- the partition function and the marginals: `exact`, or `gibbs`, `metropolis`, `belief_propagation` and
  `mean_field` where that is out of reach;
- a MAP assignment: `most_probable`, `graph_cut`, `expansion`, `anneal` and `icm`;
- bounds on both, and log Z with an error: `tree_reweighted` and `annealed_importance`;
- the tables, from data: `fit`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
