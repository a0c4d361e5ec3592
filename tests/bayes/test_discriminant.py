import numpy as np
import pytest
from scipy.stats import multivariate_normal

from nbgui.bayes.discriminant import SHRINKAGE_ROW_COUNT, fit_linear_discriminant


def test_score_differences_equal_those_of_gaussian_densities():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    vectors = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4)) + labels[:, None]
    means = np.array([vectors[labels == label].mean(axis=0) for label in range(3)])
    covariance = np.cov((vectors - means[labels]).T, bias=True)
    covariance += SHRINKAGE_ROW_COUNT / 300 * covariance.diagonal().mean() * np.eye(4)
    expected = np.column_stack([multivariate_normal(mean, covariance).logpdf(vectors) for mean in means])
    coefficients, offsets = fit_linear_discriminant(vectors, labels, 3)
    assert np.diff(vectors @ coefficients + offsets) == pytest.approx(np.diff(expected), abs=1e-5)
