title: Markov random fields
summary: This course is about how local preferences add up to a distribution, and how to compute with it. Every figure is a live experiment, with the exact answer beside each estimate. You need basic probability and a little Python.
chapters:
  - title: Why undirected models
    summary: Pixels, friends and spins influence each other both ways. A graph without arrows says so.
    picture: explorer
  - title: Factors, energy and Z
    summary: How small tables of preferences become one distribution, and what normalising it costs.
    picture: factors
  - title: Reading independence
    summary: What a missing edge promises, and when the graph and the factors tell the same story.
    picture: independence
  - title: Directed or undirected
    summary: What Bayesian networks and Markov networks can each say, and what translation loses.
    picture: bayes
  - title: The Ising model
    summary: One local rule, and order across a whole lattice below a critical temperature.
    picture: ising
  - title: Sampling
    summary: Gibbs and Metropolis draw from a model without knowing Z. Learn when to believe them.
    picture: sampler
  - title: Inference
    summary: Exact answers by elimination and messages, and what approximations give up for speed.
    picture: elimination
  - title: Images
    summary: Denoising, segmentation and stereo as the search for a labelling of low energy.
    picture: segmentation
  - title: Gaussian fields
    summary: Real values in place of states, where the exact answer is linear algebra. Smooth a map, and find a graph in data.
    picture: counties
  - title: Learning, and deep models
    summary: Fitting factors to data, from one table to Boltzmann machines, CRFs and graph networks.
    picture: rbm
  - title: Build one yourself
    summary: A working Markov random field in a page of NumPy, and six ways to get it wrong.
    picture: listing
  - title: Knowledge check
    summary: Twelve questions across the course, fresh exercises without end, and where to go next.
    picture: practice
