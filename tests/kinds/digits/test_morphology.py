import numpy as np
import pytest
from scipy import ndimage

from nbgui.kinds.digits.morphology import close_image, compute_dilation, open_image

IMAGE = np.random.default_rng(0).integers(0, 256, (23, 31), np.uint8)


@pytest.mark.parametrize("shape", [(1, 7), (5, 1), (3, 9), (25, 3)])
def test_dilation_and_opening_match_scipy(shape):
    assert (compute_dilation(IMAGE, shape) == ndimage.grey_dilation(IMAGE, shape, mode="constant")).all()
    assert (open_image(IMAGE, shape) == ndimage.grey_opening(IMAGE, shape, mode="constant")).all()


@pytest.mark.parametrize("size", [3, 6, 11])
def test_closing_matches_scipy_on_extended_image(size):
    expected = ndimage.grey_closing(np.pad(IMAGE, 20, mode="edge"), size)[20:-20, 20:-20]
    assert (close_image(IMAGE, size) == expected).all()
