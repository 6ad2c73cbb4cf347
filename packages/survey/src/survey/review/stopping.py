"""When ranked screening may stop: the test of Callaghan and Müller-Hansen (2020)."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import hypergeom

RECALL = 95  # per cent
SIGNIFICANCE = 0.05


def p_value(ranked: Sequence[bool], found: int, unread: int) -> float:
    """Test the hypothesis that under 95% of the relevant records have been found.

    `ranked` are the verdicts on the records that the ranking offered, in order. `found` counts all
    inclusions, however they were met. The latest verdicts are taken for a random sample of what was
    unread before them. That errs towards reading on, as long as the ranking beats chance.
    """
    missing = found * 100 // RECALL + 1 - found
    if missing > unread:
        return 0.0
    # Of the windows that hold as many inclusions, the longest is the most telling.
    lengths = np.append(np.flatnonzero(np.array(ranked[::-1], dtype=bool)), len(ranked))
    inclusions = np.arange(len(lengths))
    return float(hypergeom.cdf(inclusions, unread + lengths, missing + inclusions, lengths).min())
