import numpy as np
import pytest

from nbgui.bayes.splits import assign_folds, make_holdout_mask


def test_holdout_is_stratified_and_excludes_singleton_class():
    labels = np.repeat([0, 1, 2], [100, 24, 1])
    assert np.bincount(labels[make_holdout_mask(labels, 5)], minlength=3).tolist() == [20, 4, 0]


@pytest.mark.parametrize("shuffle", [True, False])
def test_rows_of_one_group_share_a_fold(shuffle):
    groups = np.random.default_rng(0).integers(50, size=400)
    folds = assign_folds(groups % 3, 5, groups, shuffle)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
