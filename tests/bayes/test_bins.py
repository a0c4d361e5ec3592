import numpy as np

from nbgui.bayes.bins import IntervalAxis


def test_frequent_value_occupies_one_interval():
    values = np.r_[np.zeros(900), np.arange(1.0, 91)]
    assert np.bincount(IntervalAxis.fit(0, values, 10).assign_bins(values))[1:].tolist() == [900, *[10] * 9]
