"""Our own tails, against SciPy's."""

import numpy as np
import pytest
from scipy import special

from evalkit.statistics import student
from evalkit.statistics.significance import mcnemar_p

FREEDOMS = [*range(1, 12), *np.geomspace(1.01, 1e6, 40).tolist()]


def test_students_tails():
    for freedom in FREEDOMS:
        for t in [0, np.inf, *np.geomspace(1e-6, 1e4, 60), *np.linspace(-3, -1, 21)]:
            wanted = 2 * special.stdtr(freedom, -abs(t))
            assert student.beyond(float(t), freedom) == pytest.approx(wanted, rel=2e-8, abs=1e-300)


def test_students_critical_values():
    for freedom in FREEDOMS:
        assert student.critical(freedom) == pytest.approx(special.stdtrit(freedom, 0.975), rel=1e-9)


def test_the_binomial_tail():
    counts = (0, 1, 2, 5, 13, 100, 130, 5000, 5200)
    for a in counts:
        for b in counts:
            wanted = min(1, 2 * special.bdtr(min(a, b), a + b, 0.5))
            assert mcnemar_p(a, b) == pytest.approx(wanted, rel=1e-9, abs=1e-300)
    assert mcnemar_p(0, 5) == 0.0625
