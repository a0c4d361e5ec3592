import math

import numpy as np
import pytest
from samples import POSTS_PATH

import nbgui
from nbgui.kinds.text.vocabulary_queries import compute_log_ratios, compute_sort_keys, find_matching_features


@pytest.fixture(scope="module")
def classifier():
    return nbgui.train("text", POSTS_PATH).classifier


@pytest.fixture(scope="module")
def names(classifier):
    return classifier.vocabulary.get_feature_names(classifier.selected_features)


def test_sort_keys_order_features_by_name(classifier, names):
    assert [names[index] for index in np.argsort(compute_sort_keys(classifier))] == sorted(names)


def test_search_matches_substring_case_insensitively(classifier, names):
    assert {names[index] for index in find_matching_features(classifier, "STO")} == {"stop"}


def test_log_ratio_matches_smoothed_counts(classifier, names):
    assert compute_log_ratios(classifier, 0)[names.index("stupid")] == pytest.approx(math.log((4 / 51) / (1 / 56)))
