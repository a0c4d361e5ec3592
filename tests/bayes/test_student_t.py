import numpy as np
import pytest
from scipy.stats import multivariate_t

from nbgui.bayes.bins import ColumnFeatures
from nbgui.bayes.student_t import MultivariateStudentT


def test_log_likelihood_matches_scipy():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    values = rng.normal(size=(90, 3)) @ rng.normal(size=(3, 3)) + labels[:, None]
    rows_by_class = [values[labels == label] for label in range(3)]
    scatters = [np.cov(rows.T, ddof=0) * len(rows) for rows in rows_by_class]
    pooled = sum(scatters) / 90 + np.diag(0.001 * values.var(axis=0))
    distributions = [
        multivariate_t(rows.mean(axis=0), (scatter + 20 * pooled) / (len(rows) + 20), df=10)
        for rows, scatter in zip(rows_by_class, scatters, strict=True)
    ]
    expected = np.column_stack([distribution.logpdf(values) for distribution in distributions])
    features = ColumnFeatures(list(values.T))
    scores = MultivariateStudentT.fit((0, 1, 2), features, labels, 3).compute_log_likelihood(features)
    assert scores == pytest.approx(expected - expected.mean(axis=1, keepdims=True), abs=1e-3)
