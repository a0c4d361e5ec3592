import numpy as np
from samples import SEVEN_STROKES

from nbgui.kinds.digits.pen_features import PEN_BIT_COUNT, compute_pen_bits


def test_rightward_stroke_sets_no_leftward_bits():
    bits_by_direction = compute_pen_bits(SEVEN_STROKES).reshape(8, -1)
    assert bits_by_direction[0].any()
    assert not bits_by_direction[4].any()


def test_reversing_stroke_swaps_opposite_directions():
    forward, backward = compute_pen_bits(SEVEN_STROKES), compute_pen_bits([SEVEN_STROKES[0][::-1]])
    assert (np.roll(forward, PEN_BIT_COUNT // 2) == backward).all()
