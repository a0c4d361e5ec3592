import numpy as np
import pytest
from samples import ONE_STROKES, ZERO_STROKES

from nbgui.kinds.digits.strokes import erase_within_radius, render_strokes


@pytest.mark.parametrize(("scale", "shift"), [(0.3, 1), (0.5, 13), (1.1, 0)])
def test_rendering_normalizes_scale_and_position(scale, shift):
    image = render_strokes([stroke * scale + shift for stroke in ZERO_STROKES]).reshape(28, 28).astype(float)
    assert np.abs(image.ravel() - render_strokes(ZERO_STROKES)).max() <= 2
    assert (image > 128).any(axis=1).sum() == 20
    assert [image.sum(axis) @ np.arange(28) / image.sum() for axis in (0, 1)] == pytest.approx([14, 14], abs=0.1)


def test_erasing_splits_stroke_in_two():
    upper, lower = erase_within_radius(ONE_STROKES, np.array([14, 14]), 2)
    assert upper[:, 1].max() <= 12
    assert lower[:, 1].min() >= 16
