import numpy as np
import pytest
from scipy import special, stats

from nbgui.bayes.mixture import TEMPERATURE, BernoulliMixture, assign_styles


def test_class_score_is_tempered_logsumexp_of_styles():
    rng = np.random.default_rng(0)
    counts, sizes, bits = rng.integers(8, size=(3, 30)), np.array([10, 30, 20]), rng.random((5, 30)) < 0.4
    log_likelihoods = stats.bernoulli.logpmf(bits[:, None], (counts + 0.5) / (sizes[:, None] + 1)).sum(axis=2)
    style_scores = (log_likelihoods + np.log([1 / 4, 3 / 4, 1])) / TEMPERATURE
    expected = np.column_stack([special.logsumexp(style_scores[:, :2], axis=1), style_scores[:, 2]])
    mixture = BernoulliMixture(0.5, counts, sizes, np.array([0, 0, 1]))
    assert mixture.compute_log_likelihood(bits) == pytest.approx(expected, abs=1e-4)


def test_assign_styles_separates_two_prototypes():
    rng = np.random.default_rng(0)
    prototypes = rng.integers(2, size=200)
    bits = (rng.random((2, 100)) < 0.5)[prototypes] ^ (rng.random((200, 100)) < 0.05)
    styles = assign_styles(bits, 8, rng)
    assert len(set(zip(styles, prototypes, strict=True))) == len(set(styles))
