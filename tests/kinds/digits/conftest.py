import pytest
from digit_samples import TEST_IMAGES, TEST_LABELS, TRAIN_IMAGES, TRAIN_LABELS

import nbgui


@pytest.fixture(scope="session")
def styles_model():
    """A styles model with extra forms, scored on TEST_IMAGES."""
    return nbgui.train("digits", TRAIN_IMAGES, TRAIN_LABELS, test=(TEST_IMAGES, TEST_LABELS), extra_forms=True)
