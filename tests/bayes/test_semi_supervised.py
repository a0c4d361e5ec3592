import numpy as np
import pytest
from scipy.special import softmax

from nbgui.bayes.semi_supervised import FeatureGroup, SemiSupervisedFitter, match_class_fractions


def test_offsets_match_the_mean_posterior_to_the_fractions():
    scores, fractions = np.random.default_rng(0).normal(size=(500, 3)), np.array([0.7, 0.3, 0])
    assert softmax(scores + match_class_fractions(scores, fractions), 1).mean(0) == pytest.approx(fractions, abs=1e-4)


def test_balanced_labels_do_not_impose_their_frequencies_on_unlabeled_rows():
    rng, labels, true_classes = np.random.default_rng(0), np.arange(100) % 2, np.arange(1000) < 100
    group = FeatureGroup(
        *(rng.normal(6.0 * classes[:, None], size=(len(classes), 2)) for classes in (labels, true_classes))
    )
    model = SemiSupervisedFitter([group], labels, np.arange(100), 2, None, lambda: None).fit()
    assert model.unlabeled_scores.argmax(axis=1).mean() == pytest.approx(0.1, abs=0.03)
