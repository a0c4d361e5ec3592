import pytest
from scipy import stats

from nbgui.bayes.beta import compute_beta_marginal


def test_marginal_matches_scipy():
    points, density, interval = compute_beta_marginal(1, 9, 3, 0.5)
    oracle = stats.beta(1.5, 9)
    assert density == pytest.approx(oracle.pdf(points))
    assert interval == pytest.approx(oracle.interval(0.95))


def test_degenerate_marginal_is_none():
    assert compute_beta_marginal(0, 9, 3, 0) is None
