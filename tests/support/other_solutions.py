"""A second right answer to every part of every assignment, by another method where there is one."""

import itertools
import math

import numpy as np

# elimination


def contract(factors, scope):
    return scope, np.einsum(f"{','.join(f[0] for f in factors)}->{scope}", *(f[1] for f in factors))


def multiply(f, g):
    return contract([f, g], "".join(sorted({*f[0], *g[0]})))


def sum_out(f, variable):
    scope, table = contract([f], f[0].replace(variable, ""))
    return [list(scope), table.tolist()]


def condition(f, evidence):
    scope, table = f
    for name in set(scope) & set(evidence):
        scope, table = scope.replace(name, ""), table.take(evidence[name], scope.index(name))
    return scope, table


def min_fill(scopes):
    cliques, order = [set(scope) for scope in scopes], []

    def around(v):
        return set().union(*(c for c in cliques if v in c)) - {v}

    def missing(v):
        return sum(not any({a, b} <= c for c in cliques) for a, b in itertools.combinations(around(v), 2))

    while any(cliques):
        order.append(v := min((missing(v), v) for v in set().union(*cliques))[1])
        cliques = [c - {v} for c in cliques] + [around(v)]
    return order


def eliminate(factors, order):
    used = [f for f in factors if order[:1] in f[0]]
    result = contract(used, "".join(sorted({v for f in used for v in f[0]} - {order[:1]})))
    return eliminate([result, *(f for f in factors if order[0] not in f[0])], order[1:]) if order else result


def marginal(factors, query, evidence):
    for name, state in evidence.items():
        size = next(table.shape[scope.index(name)] for scope, table in factors if name in scope)
        factors.append((name, np.eye(size)[state]))
    table = eliminate(factors, "".join(v for v in min_fill([f[0] for f in factors]) if v != query))[1]
    return table / sum(table)


# sum-product


def variable_message(incoming, to):
    message = math.prod((row for f, row in enumerate(incoming) if f != to), start=np.ones(len(incoming[to])))
    return message / sum(message)


def factor_message(table, incoming, to):
    message = np.zeros(table.shape[to])
    for x in np.ndindex(table.shape):
        message[x[to]] += table[x] * math.prod(incoming[a][k] for a, k in enumerate(x) if a != to)
    return message / sum(message)


def beliefs(sizes, factors, rounds):
    sent = {(f, v): np.ones(sizes[v]) for f, (scope, _) in enumerate(factors) for v in scope}

    def heard(v, but=None):
        return math.prod((m for (f, u), m in sent.items() if u == v and f != but), start=np.ones(sizes[v]))

    for _ in range(rounds):
        sent = {
            (f, v): factor_message(table, [heard(u, f) for u in scope], scope.index(v))
            for f, (scope, table) in enumerate(factors)
            for v in scope
        }
    return [heard(v) / heard(v).sum() for v in range(len(sizes))]


def parity_messages(ratios):
    def plus(a, *rest):
        return np.logaddexp(0, a + (b := plus(*rest))) - np.logaddexp(a, b) if rest else a

    return [plus(*ratios[:i], *ratios[i + 1 :]) for i in range(len(ratios))]


def decode(checks, channel, rounds):
    sent = np.zeros((len(checks), len(channel)))
    for _ in range(rounds):
        heard = channel + sent.sum(0) - sent
        for c, bits in enumerate(checks):
            sent[c, bits] = parity_messages(heard[c, bits])
    return channel + sent.sum(0)


# denoising


def energy(spins, field, J):
    return -sum(s * local_field(spins, field, J / 2, i, j) for (i, j), s in np.ndenumerate(spins))


def noise_field(noisy, flip):
    return noisy * math.atanh(1 - 2 * flip)


def local_field(spins, field, J, i, j):
    row, column = spins[i].tolist(), spins[:, j].tolist()
    return field[i, j] + J * (sum(row[max(j - 1, 0) : j + 2] + column[max(i - 1, 0) : i + 2]) - 2 * row[j])


def icm_sweep(spins, field, J):
    for site in np.ndindex(spins.shape):
        other = spins.copy()
        other[site] *= -1
        spins = min(spins, other, key=lambda each: energy(each, field, J))
    return spins


def gibbs_sweep(spins, field, J, T, rng):
    for (i, j), noise in np.ndenumerate(rng.logistic(size=spins.shape)):
        spins[i, j] = math.copysign(1, 2 * local_field(spins, field, J, i, j) / T + noise)
    return spins.astype(float)


def metropolis_sweep(spins, field, J, T, rng):
    for (i, j), budget in np.ndenumerate(rng.exponential(T, spins.shape)):
        if 2 * spins[i, j] * local_field(spins, field, J, i, j) < budget:
            spins[i, j] = -spins[i, j]
    return spins


def posterior(noisy, flip, J, burn_in, sweeps, rng):
    field = noise_field(noisy, flip)
    chain = [gibbs_sweep(noisy, field, J, 1, rng) for _ in range(burn_in + sweeps)]
    return (sum(chain[burn_in:]) / sweeps + 1) / 2


def uncertainty(up):
    return [[-math.log2(p**p * (1 - p) ** (1 - p)) for p in row] for row in up]


# mean-field


def boltzmann(energies, T):
    return np.exp(-energies / T - np.logaddexp.reduce(-energies / T))


def expected_energy(q, unary, edges, tables):
    first, second = np.array(edges).T
    return np.vdot(q, unary) + np.einsum("ea,eab,eb", q[first], tables, q[second])


def bound(q, unary, edges, tables):
    return -np.log(q**q).sum() - expected_energy(q, unary, edges, tables)


def update(q, unary, edges, tables, i):
    energies = []
    for certain in np.eye(q.shape[1]):
        q[i] = certain
        energies.append(expected_energy(q, unary, edges, tables))
    return boltzmann(np.array(energies), 1)


def mean_field(q, unary, edges, tables, sweeps):
    if not sweeps:
        return q, np.zeros(0)
    q, bounds = mean_field(q, unary, edges, tables, sweeps - 1)
    for i, row in enumerate(q):
        row[:] = update(q, unary, edges, tables, i)
    return q, np.append(bounds, bound(q, unary, edges, tables))


# pseudo-likelihood


def slopes(function, W, b):
    """By the complex step, which is exact to rounding."""
    dW, eye = np.zeros(W.shape), np.eye(len(b))
    for i, j in itertools.permutations(range(len(b)), 2):
        step = np.outer(eye[i], eye[j])
        dW[i, j] = function(W + 1e-20j * (step + step.T), b).imag * 1e20
    return dW, np.array([function(W, b + 1e-20j * row).imag * 1e20 for row in eye])


def likelihood_gradient(W, b, data):
    def likelihood(W, b):
        z = sum(np.exp(b @ x + x @ np.triu(W) @ x) for x in itertools.product((-1, 1), repeat=len(b)))
        return np.mean([b @ x + x @ np.triu(W) @ x for x in data]) - np.log(z)

    return slopes(likelihood, W, b)


def conditionals(W, b, data):
    return [1 / (1 + np.exp(-2 * (W @ x + b))) for x in data]


def pseudo_likelihood(W, b, data):
    return -np.log(1 + np.exp(-2 * data * (data @ W + b))).sum() / len(data)


def pseudo_gradient(W, b, data):
    return slopes(lambda W, b: pseudo_likelihood(W, b, data), W, b)


def fit(data):
    """Newton's method, as one logistic regression."""
    eye = np.eye(data.shape[1])
    pairs = [np.outer(u, v) + np.outer(v, u) for u, v in itertools.combinations(eye, 2)]
    design = np.array([(data @ pair).ravel() for pair in pairs] + [np.tile(u, len(data)) for u in eye]).T
    theta = np.zeros(design.shape[1])
    for _ in range(20):
        mean = np.tanh(design @ theta)
        theta += np.linalg.solve(design.T * (1 - mean**2) @ design, design.T @ (data.ravel() - mean))
    return np.tensordot(theta[: len(pairs)], pairs, 1), theta[len(pairs) :]


# crf


def path_score(scores, transitions, tags):
    return sum(scores[t, k] + (t and transitions[tags[t - 1], k]) for t, k in enumerate(tags))


def forward(scores, transitions):
    rows = [scores[0]]
    for row in scores[1:]:
        top = rows[-1].max()
        rows.append(row + top + np.log(np.exp(rows[-1] - top) @ np.exp(transitions)))
    return np.array(rows)


def backward(scores, transitions):
    return forward(scores[::-1], transitions.T)[::-1] - scores


def marginals(scores, transitions):
    alpha, beta = forward(scores, transitions), backward(scores, transitions)
    logs = [np.add.outer(a, b) + transitions for a, b in zip(alpha, (beta + scores)[1:], strict=False)]
    pairs = np.array([boltzmann(-each.ravel(), 1).reshape(each.shape) for each in logs])
    return np.array([boltzmann(-row, 1) for row in alpha + beta]), pairs


def gradient(scores, transitions, tags):
    singles, pairs = marginals(scores, transitions)
    for t, k in enumerate(tags):
        singles[t, k] -= 1
    for t, pair in enumerate(itertools.pairwise(tags)):
        pairs[t][pair] -= 1
    return -singles, -sum(pairs, 0 * transitions)


def viterbi(scores, transitions):
    paths = [(score, [k]) for k, score in enumerate(scores[0])]
    for row in scores[1:]:
        paths = [max((s + transitions[p[-1], k] + x, [*p, k]) for s, p in paths) for k, x in enumerate(row)]
    return max(paths)[1]
