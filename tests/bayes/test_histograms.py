import numpy as np
import pytest

from nbgui.bayes.bins import CategoryAxis, ColumnFeatures, IntervalAxis
from nbgui.bayes.histograms import Histogram


def test_score_is_log_m_estimate_over_prior():
    codes, labels = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 0, 0, 1, 1])
    block = Histogram.fit((CategoryAxis.fit(0, codes, 9),), 0, ColumnFeatures([codes]), labels, 2)
    prior = np.array([4, 2]) / 6
    expected = np.log((np.array([3, 0]) + 2 * prior) / (3 + 2) / prior)
    scores = block.compute_log_likelihood(ColumnFeatures([np.array([0, 7])]))
    assert scores == pytest.approx(np.array([expected, [0, 0]]), abs=1e-3)


@pytest.mark.parametrize("column_indices", [(0,), (1,), (0, 1)])
def test_leave_one_out_matches_refit_without_row(column_indices):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    columns = [np.where(rng.random(90) < 0.1, np.nan, rng.normal(labels)), rng.integers(-1, 4, size=90)]
    features = ColumnFeatures(columns)
    all_axes = (IntervalAxis.fit(0, columns[0], 6), CategoryAxis.fit(1, columns[1], 9))
    axes = tuple(all_axes[index] for index in column_indices)
    scores = Histogram.fit(axes, 0.2, features, labels, 3).score_leave_one_out(features, labels)
    for row in range(0, 90, 7):
        train_mask = np.arange(90) != row
        refitted = Histogram.fit(axes, 0.2, features.take_rows(train_mask), labels[train_mask], 3)
        assert scores[:, row] == pytest.approx(refitted.compute_log_likelihood(features)[row], abs=1e-5)


@pytest.mark.parametrize("axis_count", [1, 2])
@pytest.mark.parametrize(("missing_count", "is_evidence"), [(19, False), (20, True)])
def test_missing_value_scores_only_with_enough_rows(axis_count, missing_count, is_evidence):
    rows = np.arange(200)
    columns = [np.where(rows < missing_count, -1, rows % 3), rows % 2]
    labels = np.where(rows < missing_count, rows % 2 | (rows < 8), rows // 2 % 2)
    axes = tuple(CategoryAxis.fit(index, columns[index], 9) for index in range(axis_count))
    block = Histogram.fit(axes, 0, ColumnFeatures(columns), labels, 2)
    assert block.compute_log_likelihood(ColumnFeatures(columns))[0].any() == is_evidence
