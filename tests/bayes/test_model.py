import numpy as np

from nbgui.bayes.model import sum_bits_by_class


def test_sum_bits_by_class_does_not_overflow_uint8():
    assert sum_bits_by_class(np.ones((1000, 2), bool), np.zeros(1000, int), 2).tolist() == [[1000, 0], [1000, 0]]
