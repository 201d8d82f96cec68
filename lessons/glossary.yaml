Acceptance probability: >
  The chance that a Metropolis sampler takes a proposed move. For a symmetric proposal it is
  $\min(1, e^{-\Delta E / T})$.
Annealed importance sampling: >
  Estimating $Z$ by the mean weight of chains that cool from infinite temperature. Its weights have collapsed if a few
  outweigh the rest.
Annealing (simulated annealing): >
  Sampling while the temperature falls slowly, so that the chain can cross barriers early and ends in a state of low energy.
Antiferromagnet: An Ising model with negative coupling, in which neighbours prefer to differ.
Aperiodic: Of a Markov chain, able to return to a state in numbers of steps that have no common divisor above 1.
Augmenting path: A route from source to sink with spare capacity in every link. When none is left, the flow is the greatest possible.
Autocorrelation: The correlation $\rho(t)$ between a quantity's values $t$ sweeps apart in one chain.
Autocorrelation time: >
  A measure of how many sweeps a chain needs to forget its state. The longer it is, the fewer independent draws a run is worth.
Back-pointer: >
  In max-product, the sender's value that gave each entry of a message. Following the pointers back gives a mode, even with ties.
Bayesian network: >
  A directed acyclic graph with one conditional distribution for each variable given its parents. Their product is
  already normalised.
Belief: A message-passing method's estimate of a marginal, from a variable's own factor and all the messages that it receives.
Belief propagation (sum-product): >
  Computing marginals by passing messages along edges. It is exact on a tree; on a graph with loops it is an
  approximation, and may not converge.
Bethe estimate: >
  The value of $\ln Z$ that belief propagation implies, using a tree's formula for the entropy on any graph. It is exact on a
  tree, and in general no bound.
Binary symmetric channel: A channel that flips each bit independently, with one probability $p$.
Binder cumulant: >
  $1 - \langle M^4 \rangle / (3 \langle M^2 \rangle^2)$. Its curves for lattices of different sizes cross near $T_c$.
Block Gibbs: >
  Redrawing a whole set of variables from their joint conditional. It is easy when no two of them are neighbours, as in
  one layer of a restricted Boltzmann machine.
Burn-in: The first sweeps of a chain, thrown away because they still depend on where it started.
Capacity: The highest rate at which data can cross a noisy channel with as few errors as we like.
Certificate: >
  A lower bound that equals the energy of a labelling, and so proves it a mode.
Chord: An edge that joins two nodes of a cycle which are not next to each other on it.
Chordal graph (chordal): >
  A graph in which every cycle of four or more nodes has a chord. These are the undirected graphs whose independences a
  directed graph can express exactly.
Chow-Liu tree: The tree of greatest likelihood for some data. It is the spanning tree whose edges have the most mutual information.
Clique: A set of nodes in which every pair is joined by an edge.
Cluster move: >
  A sampler's move that flips a connected group of aligned spins at once, as in the Wolff and Swendsen–Wang
  algorithms. It relieves critical slowing down.
Codeword: A string of bits that passes all the checks of a code.
Collider: >
  A node at which both arrows of a path point inwards, $A \to B \leftarrow C$. It blocks the path unless it or one of its
  descendants is given.
Computation tree: >
  A graph unrolled from one node, with a fresh copy of a variable at each visit. Loopy belief propagation is exact on it.
Conditional autoregression (CAR): >
  A Gaussian prior for a map, in which each region's conditional mean is an average of its neighbours.
Conditional independence (conditionally independent): >
  $A \perp B \mid C$: once $C$ is known, learning $A$ changes nothing about the distribution of $B$.
Conditional mutual information: >
  $I(A; B \mid C)$: how much $A$ tells about $B$ once $C$ is known. It is zero exactly when they are conditionally independent.
Conditional random field (CRF): >
  A Markov random field over labels $y$ for each input $x$. It models $P(y \mid x)$ alone, with a separate $Z(x)$ for
  each input, and so is discriminative.
Contrastive divergence: >
  Learning in which the model's side of the gradient comes from a few sampler steps started at the data. It is quick, and biased.
Correlation length: The distance over which the correlation between two spins' fluctuations dies away.
Coupling: >
  The strength $J$ of the Ising model's edges. Positive $J$ favours neighbours that agree; negative $J$, ones that differ.
Covariance matrix: >
  The matrix $\Sigma$ of the covariances of all pairs of variables. It is the inverse of the precision matrix.
Critical exponent (critical exponents): The power with which a quantity vanishes or diverges as $T$ nears $T_c$.
Critical slowing down (critical slowing): >
  The steep growth of a local sampler's autocorrelation time near a continuous phase transition.
Critical temperature: >
  The temperature below which an infinite lattice has long-range order. For the square Ising lattice with no field it
  is $T_c = 2|J| / \ln(1 + \sqrt 2)$.
Cross-validation: Choosing a setting, such as a penalty, by holding out each part of the training rows in turn and scoring it.
D-separation: >
  The rule for reading independence from a directed graph. Unlike separation, observing a common effect or its
  descendant opens a path.
Damping: Mixing each new message with the old one. It can calm an oscillation, and leaves the fixed points as they are.
Data term: The unary part of an image's energy, which says how well each label fits what was observed at that pixel.
Decoding threshold: The noise below which belief propagation repairs an endlessly long code, and above which it stalls.
Deep belief network: >
  A generative model with several hidden layers, undirected between the top two and directed below, first trained as a
  stack of restricted Boltzmann machines.
Density evolution: Following the distribution of the messages from one iteration to the next, on a graph with no short loops.
Detailed balance: >
  The condition that, under $P$, a chain moves from $x$ to $x'$ as often as back. It is enough to make $P$ stationary.
Diagonally dominant: >
  Of a matrix, having each diagonal entry larger than the sum of the absolute values of the rest of its row.
Disparity: How far a point shifts between the two pictures of a stereo pair. Nearer points shift more.
Domain wall: The border between regions of opposite spin. It costs energy in proportion to its length.
Dual bound: >
  The sum of the minima of an energy's terms, after any reparameterisation. No state has a lower energy.
Duality gap: >
  A labelling's energy less the dual bound: the most that a better search could gain.
Effective sample size: The number of independent draws that would estimate a mean as well as a chain's correlated ones do.
Energy: >
  $E(x)$, the sum of the negative logarithms of the potentials that a state $x$ picks. Lower energy means higher probability.
Energy-based model: >
  Any model of the form $P(x) \propto e^{-E(x)}$, usually one in which a neural network computes $E$.
Entropy: >
  $H = -\sum_x P(x) \ln P(x)$: how widely a distribution is spread over its states.
Ergodic: >
  Of a finite Markov chain, both irreducible and aperiodic. It then converges to its stationary distribution from any start.
Evidence: >
  Observed values of some variables. Conditioning keeps the states that agree with them, and normalises again.
Evidence lower bound (ELBO): >
  $\mathcal{L}(q) = H(q) - \langle E \rangle_q$, which falls short of $\ln Z$ by $\mathrm{KL}(q \,\|\, P)$. Its negative is the
  variational free energy.
Expansion move (α-expansion): >
  A move in which any set of pixels may switch to one chosen label $\alpha$. When the pairwise energy is a metric, a graph cut
  finds the best such move. Alpha-expansion makes such moves for each label in turn.
Expectation-maximisation (EM): >
  Learning with missing or hidden values, by inferring them from the present model and then fitting as if those
  expected counts were data. The likelihood of what was seen never falls.
Explaining away: Given an effect, learning of one cause makes another less likely.
Exponential family: >
  The distributions $P_\theta(x) = e^{\theta \cdot f(x)} / Z(\theta)$ that share the features $f$, as $\theta$ varies.
Factor: >
  A non-negative function of a few variables, printed as a table when they are discrete. It is not their marginal: only the
  ratios within it matter, and other factors can overrule them.
Factor graph: A graph with a circle for each variable and a square for each factor, joined to the variables in its scope.
Factorisation (factorises): >
  A distribution factorises over a graph if it is a normalised product of factors on that graph's cliques.
Feature: A fixed function $f_k(x)$ of a few variables, which a log-linear model multiplies by a parameter.
Ferromagnet: An Ising model with positive coupling, in which neighbours prefer to agree.
Field (external field): The Ising model's unary term $h$, which favours one direction for every spin.
Fill edge (fill-in): An edge added between two neighbours of a variable when that variable is eliminated.
Forward–backward algorithm: Belief propagation on a chain, with one pass in each direction.
Free energy: >
  $F = \langle E \rangle - T H = -T \ln Z$: the mean energy less the temperature times the entropy.
Frustrated: Of a loop, having no state that satisfies all its edges.
Gauss–Seidel method: Solving $Qm = h$ by making each equation hold in turn. It is mean field on a Gaussian field.
Gaussian belief propagation: >
  Belief propagation whose messages are each a precision and a shift. If it converges, its means are exact.
Gaussian field (Gaussian Markov random field): >
  A model of real variables with the energy $\frac12 x^\top Q x - h^\top x$.
Gibbs distribution: >
  $P(x) = e^{-E(x)/T} / Z$: a normalised product of factors.
Gibbs sampling (Gibbs sampler): >
  Redrawing one variable at a time from its distribution given all the others. Only its Markov blanket enters, and $Z$ cancels.
Global Markov property: >
  Any two sets of variables are independent given a set that separates them in the graph. It implies the local property.
Graph cut: >
  Minimising an energy by finding a minimum cut in a flow network. It is exact for two labels and submodular edges.
Graph Laplacian: The matrix with $-1$ for each edge, and each node's number of neighbours on its diagonal.
Graph neural network (GNN): >
  A network that updates a vector at each node from those of its neighbours: message passing with a learned rule.
Graphical lasso: Fitting a precision matrix with an L1 penalty off its diagonal, which sets weak edges to exactly zero.
Hammersley–Clifford theorem: >
  A strictly positive distribution is Markov with respect to a graph exactly when it factorises over that graph's
  cliques. With zeros, factorising still implies Markov, but the converse can fail.
Held-out data (held out): Rows that are kept out of training, so that a model's score on them is honest.
Hidden units (hidden unit): Variables that appear in no row of the data. Summing one out leaves a factor over all its neighbours.
Higher-order factor (higher-order): A factor on three variables or more.
Hysteresis: >
  Dependence on history: a cold lattice keeps its direction for a while after the field has turned against it.
Independence map (I-map): A graph whose every separation is a true independence of the distribution. It may miss some.
Inference: Getting answers out of a model, such as $Z$, a marginal or the mode.
Intrinsic prior (intrinsic): >
  A Gaussian prior whose energy is flat in some direction, such as the overall level. Data make it a distribution.
Irreducible: Of a Markov chain, able to reach every possible state from every other.
Ising model: >
  Spins $s_i = \pm 1$ on a graph, with energy $E = -J \sum_{(i,j)} s_i s_j - h \sum_i s_i$, where each edge counts once.
Iterated conditional modes (ICM): >
  Setting each variable in turn to its best value given the rest. It never raises the energy, and stops at a local minimum.
Joint distribution: The probability of each state of all the variables at once.
Junction tree: >
  A tree of cliques in which those that hold any one variable are connected. Passing messages on it gives exact marginals.
KL divergence: >
  $\sum_x q(x) \ln (q(x) / P(x))$: a measure of how far $q$ is from $P$. It is zero only if they are equal, and is not symmetric.
L1 penalty: >
  $\lambda \sum_k |\theta_k|$, subtracted from the log-likelihood. It sets weak parameters to exactly zero, and so removes edges.
Langevin dynamics: Sampling continuous variables by small steps down the energy's gradient, each with added noise.
Likelihood: The probability that a model gives to the data. Each observation's weight is divided by that model's $Z$.
Linear programme: >
  The problem of minimising a linear function over a polytope.
Local Markov property: >
  Each variable is independent of all the rest given its neighbours. It implies the pairwise property.
Local minimum: A state whose energy no single permitted move can lower, though a better state may exist.
Local polytope: >
  The node and edge tables that are locally consistent: each edge's table sums to those of its nodes.
Log-linear model: >
  $P(x) = \frac1Z \exp \sum_k \theta_k f_k(x)$, with features $f_k$ and parameters $\theta_k$. Any product of factors
  without zeros can be written so.
Loopy belief propagation: Belief propagation on a graph with loops. It counts evidence more than once, and may not converge.
Low-density parity-check code (LDPC code): A code with a sparse factor graph, which is decoded by loopy belief propagation.
LP relaxation: >
  The least mean energy over the local polytope. It is at most the least energy, and equals the best dual bound.
Magnetisation (magnetization): The mean spin $M$ of a lattice, between $-1$ and $1$.
Marginal: The distribution of some variables, after summing the joint distribution over all the others.
Marginal likelihood: The probability of the data with the unknown variables summed or integrated out.
Marginal polytope: >
  The node and edge tables that are the marginals of some distribution.
Markov blanket: >
  The variables that shield one variable from all the rest. In an undirected graph they are its neighbours; in a directed
  one, its parents, its children and their other parents.
Markov chain: A sequence of random states in which the next depends only on the present one.
Markov chain Monte Carlo (MCMC): >
  Estimating averages under $P$ from a random walk whose stationary distribution is $P$.
Markov random field (Markov network): >
  A joint distribution together with an undirected graph, in which separation implies conditional independence.
Max-product: Belief propagation with maxima in place of sums. With back-pointers, it finds a mode of a tree exactly.
Maximal clique: A clique to which no other node can be added.
Maximum entropy: >
  Choosing, of all distributions with given moments, the one of greatest entropy. It is the log-linear model that maximum likelihood fits.
Maximum likelihood: >
  Choosing the factors that make the data most probable. With free tables, each factor's marginal in the model then
  equals its frequencies in the data.
Mean field: >
  Approximating $P$ by a distribution in which the variables are independent. It gives a lower bound on $\ln Z$, and is
  often overconfident.
Message: >
  What one part of a graph tells a neighbouring variable: for each of its values, the total weight of that part.
Metropolis–Hastings (Metropolis): >
  A sampler that proposes a move, then accepts it with a probability chosen to give detailed balance.
Min-fill: A rule for ordering an elimination, which takes next the variable that adds the fewest fill edges.
Missing at random: Of gaps in data, having a chance that may depend on what was seen, but not also on the missing values.
Mixing: A chain's forgetting where it started. A trace can look settled long before the chain has mixed.
Mixing time: The number of steps after which a chain, from any start, is within a chosen total variation distance of $P$.
Mode (MAP): >
  The most probable joint state, which has the least energy. It can differ from each variable's own most probable value.
Moments (moment): The means of a model's features, under the data or under the model. Maximum likelihood makes the two equal.
Moral graph: The undirected graph that moralisation gives.
Moralisation (moralization): >
  Turning a directed graph into an undirected one by joining each node's parents and dropping the arrows.
Mutual information: >
  $I(A; B)$: the KL divergence from a pair's joint distribution to the product of its marginals. It is zero exactly when they are independent.
Neighbours: The nodes $N(i)$ that share an edge with node $i$.
Noise-contrastive estimation: >
  Fitting an unnormalised model by training it to tell data from noise of a known density, with $\ln Z$ as one more parameter.
Order parameter: >
  A quantity that is 0 in the disordered phase of an infinite lattice and positive in the ordered one, such as $|M|$.
Pairwise factor (pairwise): A factor on two variables, which sits on the edge between them.
Pairwise Markov property: >
  Two variables with no edge between them are independent given all the others. For positive distributions it is
  equivalent to the local and global properties.
Parity check: A factor that allows only those values of its bits that hold an even number of ones.
Partial correlation: >
  The correlation of two variables given all the others. In a Gaussian field it is $-Q_{ij} / \sqrt{Q_{ii} Q_{jj}}$.
Partition function: >
  $Z$, the sum of the weights of all states. It is intractable in general, and cheap at low treewidth.
Perfect map: A graph whose separations are exactly the independences of the distribution.
Persistent contrastive divergence: >
  Learning in which the model's side of the gradient comes from chains that carry on from one update to the next, and are never restarted.
Phase transition: >
  A point at which the free energy per spin of an infinite system stops being a smooth function of a parameter. A finite
  lattice shows only a rounded version.
Positive definite: >
  Of a symmetric matrix $Q$, having $x^\top Q x > 0$ for every $x \ne 0$. A Gaussian field needs it for $Z$ to be finite.
Positivity: The condition that every joint state has a probability above zero.
Posterior: The distribution $P(x \mid y)$ of the unknown $x$, given the observed $y$.
Potential: A factor $\psi$, or one of its entries. It need not sum to 1, and may exceed 1.
Potts model: A model with any number of labels, in which each edge pays the same price whenever its ends differ.
Precision matrix: The matrix $Q$ in a Gaussian field's energy. A zero in it is a missing edge.
Pseudo-likelihood: >
  The product of each variable's probability given all the others. It can be maximised without computing $Z$.
PSNR: >
  Peak signal-to-noise ratio. For pixels between 0 and 1 it is $-10 \log_{10}$ of the mean squared error, in decibels.
  Higher is closer.
R-hat: A comparison of the spread between several chains with the spread within each. Well above 1, they have not mixed.
Repetition code: A code that sends each bit several times, and is decoded by a majority vote.
Reparameterisation: >
  Moving energy between the terms of a model without changing the energy of any state.
Restricted Boltzmann machine (RBM): >
  Visible and hidden binary units with edges only between the two layers: $E = -v^\top W h - b^\top v - c^\top h$.
Running intersection property: In a junction tree, the cliques that hold any one variable form a connected piece.
Scope: The variables that a factor depends on.
Separation (separates): >
  A set separates two others if every path between them passes through it. Separation implies independence; the
  converse can fail.
Separator: The variables that two neighbouring cliques of a junction tree share.
Shift: The vector $h$ in a Gaussian field's energy. The mean is $Q^{-1} h$.
Smoothness prior: The pairwise part of an image's energy, which charges neighbours for differing.
Spanning tree: >
  A subset of a graph's edges that connects all its nodes and has no loop.
Specific heat: The rate at which the mean energy per spin rises with temperature.
Spin glass: >
  An Ising model with random couplings of both signs, so that many loops are frustrated.
State: A value for every variable of a model. It is also called an assignment.
Stationary distribution: A distribution that one step of a Markov chain leaves unchanged.
Submodular: >
  Of an edge between binary variables: $E(0,0) + E(1,1) \le E(0,1) + E(1,0)$, so that the two ways to agree cost no more, together, than the two ways to differ.
Sufficient statistic: >
  A feature $f_k$ of an exponential family. The likelihood depends on the data only through the means of these features.
Susceptibility: The rate at which the magnetisation responds to a small field.
Sweep: As many single updates as the model has variables.
Temperature: >
  The number $T$ that divides the energy. Low $T$ gathers probability on the modes; high $T$ spreads it over all possible states.
Total variation distance: Half the sum of the absolute differences between two distributions, from 0 to 1.
Transition matrix: The chances $Q(x \to x')$ of a Markov chain's steps, with one row for each present state.
Tree-reweighted message passing (TRW-S): >
  Belief propagation in which each edge is weighted by its chance of being in a random spanning tree. It bounds
  $\ln Z$ from above and, at temperature 0, the least energy from below.
Treewidth: >
  The least width of any order of elimination, where the width is the most neighbours that a variable has when it is
  eliminated. The cost of elimination is exponential in it.
Trellis: The grid of positions against labels for a chain. Each labelling is a path across it.
Triangulation: Adding edges to a graph until it is chordal.
Unary factor (unary): A factor on one variable, which gives it a bias of its own.
Undirected graph: A set of vertices, or nodes, and a set of edges, each an unordered pair of them.
Universality: >
  The sharing of critical exponents by models that differ in their details but have the same dimension and symmetry.
V-structure: >
  Two arrows that meet, $A \to B \leftarrow C$, with no edge between $A$ and $C$. Observing $B$ can make its parents dependent.
Variable elimination: >
  Summing out one variable at a time, each time multiplying only the factors that hold it.
Variational inference: Inference as optimisation, by seeking the member of a simple family that is nearest to $P$.
Viterbi algorithm: Finding the mode of a chain by passing messages that maximise in place of summing.
Weight: >
  $e^{-E(x)/T}$, a state's probability before dividing by $Z$. At $T = 1$ it is the product of the potentials that the state picks.
Width: Of an order of elimination, the most neighbours that any variable has when its turn comes.
