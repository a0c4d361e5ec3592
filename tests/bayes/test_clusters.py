import numpy as np
import pytest

from nbgui.bayes.bins import CategoryAxis, ColumnFeatures
from nbgui.bayes.clusters import ClusterMixture
from nbgui.progress import ignore_progress


def test_leave_one_out_accuracy_is_chance_on_memorized_random_labels():
    rng = np.random.default_rng(0)
    columns, labels = list(rng.integers(6, size=(12, 2000))), rng.integers(2, size=2000)
    features = ColumnFeatures(columns)
    axes = tuple(CategoryAxis.fit(index, column, 9) for index, column in enumerate(columns))
    block, clusters = ClusterMixture.fit(axes, 0, features, labels, 2, 800, ignore_progress, "Clustering")
    assert (block.compute_log_likelihood(features).argmax(axis=1) == labels).mean() > 0.8
    scores = block.score_leave_one_out(features, clusters, ignore_progress, "Clustering")
    assert (scores.argmax(axis=0) == labels).mean() == pytest.approx(0.5, abs=0.035)


def test_rare_missing_value_contributes_nothing():
    rng = np.random.default_rng(0)
    columns, labels = rng.integers(3, size=(3, 300)), rng.integers(2, size=300)
    columns[1, :9], labels[:9] = -1, 0
    features = ColumnFeatures(list(columns))
    axes = tuple(CategoryAxis.fit(index, column, 9) for index, column in enumerate(columns))
    block, _ = ClusterMixture.fit(axes, 0, features, labels, 2, 40, ignore_progress, "Clustering")
    assert not block.compute_contributions(features)[1,][:9].any()
