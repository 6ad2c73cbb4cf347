"""Student's t distribution. Loading SciPy's takes longer than scoring and testing a small file."""

import math
from itertools import count

from evalkit.statistics.proportions import Z


def beyond(t: float, freedom: float) -> float:
    """The chance of a value further from 0 than `t`, on either side."""
    t = abs(t)
    if math.isnan(t + freedom):
        return math.nan
    if t * t == math.inf:
        return 0.0
    # It is the regularised incomplete beta function at x, with the parameters a and b.
    x, a, b = freedom / (freedom + t * t), freedom / 2, 0.5
    scale = t * _density(t, freedom)
    if x < (a + 1) / (a + b + 2):
        return scale * _fraction(x, a, b) / a
    return 1 - scale * _fraction(t * t / (freedom + t * t), b, a) / b


def critical(freedom: float) -> float:
    """The value that 5% lie beyond. Newton's method climbs to it from the normal curve's."""
    t, step = Z, math.inf
    while step > 1e-9 * t:
        step = (beyond(t, freedom) - 0.05) / (2 * _density(t, freedom))
        t += step
    return t


def _density(t: float, freedom: float) -> float:
    peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    fall = (freedom + 1) / 2 * math.log1p(t * t / freedom)
    return math.exp(peak - fall) / math.sqrt(math.pi * freedom)


def _fraction(x: float, a: float, b: float) -> float:
    """The incomplete beta function's continued fraction (DLMF 8.17.22), by Lentz's method."""
    above, below = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = below
    for m in count(1):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        before = value
        for term in (even, odd):
            above, below = 1 + term / above, 1 / (1 + term * below)
            value *= above * below
        if math.isclose(value, before, rel_tol=1e-14):
            break
    return value
