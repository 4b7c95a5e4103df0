"""Equations 1-10 and Algorithm 1, written as the paper writes them: plain, slow and exact.

A preference here is a list of (q, d, w), one for each feature, and an item is a tuple of values.
"""

from fractions import Fraction
from itertools import combinations


def skew(values):
    """Equations 2-4, in exact arithmetic."""
    v, r = sorted(map(Fraction, values)), len(values)
    if r == 1 or v[0] == v[-1]:
        return 0.0
    even = [v[0] + (v[-1] - v[0]) * Fraction(i - 1, r - 1) for i in range(1, r + 1)]
    most = sum((even[i] - v[0]) ** 2 for i in range(r - 1))
    return float(sum((v[i] - even[i]) ** 2 for i in range(r)) / most) if most else 0.0


def div_f(s, f):
    """Equation 5."""
    return 1 - skew([x[f] for x in s])


def weighted_mean(P, parts):
    return sum(w * part for (_, _, w), part in zip(P, parts, strict=True)) / sum(w for *_, w in P)


def div(s, P):
    """Equation 6."""
    return weighted_mean(P, [div_f(s, f) for f in range(len(P))])


def item_depth_match(x, P):
    """Equations 1 and 7."""
    return weighted_mean(P, [q(x[f]) for f, (q, _, _) in enumerate(P)])


def depth_match(s, P):
    """Equation 8."""
    return sum(item_depth_match(x, P) for x in s) / len(s)


def div_match(s, P):
    """Equation 9."""
    return weighted_mean(P, [1 - (d - div_f(s, f)) ** 2 for f, (_, d, _) in enumerate(P)])


def value(s, P, alpha):
    """Equation 10."""
    return (1 - alpha) * depth_match(s, P) + alpha * div_match(s, P)


def valuer(P, U, alpha):
    """V of a set of positions, rounded so that equal sets tie."""
    return lambda s: round(value([U[i] for i in s], P, alpha), 11)


def basic_greedy(V, n, k, s):
    while len(s) < k:
        s = [*s, max((y for y in range(n) if y not in s), key=lambda y: V([*s, y]))]
    return s


def dd_select(V, n, k):
    """Algorithm 1."""
    best = list(range(k))
    for x in range(n):
        s = basic_greedy(V, n, k, [x])
        if V(s) > V(best):
            best = s
    return best


def lookahead(V, n, k):
    return basic_greedy(V, n, k, list(max(combinations(range(n), min(k, 2)), key=V)))


def exhaustive(V, n, k):
    return list(max(combinations(range(n), k), key=V))
