import numpy as np
import pytest
from digit_samples import (
    IMAGES,
    LABEL_STRINGS,
    TEST_IMAGES,
    TEST_LABELS,
    TRAIN_IMAGES,
    format_labeled_csv,
    resize_images,
)
from samples import load_dataset


@pytest.mark.parametrize("label_last", [False, True])
@pytest.mark.parametrize("size", [8, 16, 27, 64])
def test_other_sizes_are_fitted_to_digit_box_with_note(write_file, size, label_last):
    dataset = load_dataset("digits", write_file(format_labeled_csv(resize_images(IMAGES, size), label_last)))
    assert dataset.labels.to_list() == LABEL_STRINGS
    assert f"{size}×{size}" in " ".join(dataset.read_summary)
    images = dataset.examples.pixels.reshape(-1, 28, 28).astype(float)
    extents = np.maximum(*((images > 50).any(axis=axis).sum(axis=1) for axis in (1, 2)))
    assert np.median(extents) == pytest.approx(20, abs=1)
    for axis in (1, 2):
        assert images.sum(axis) @ np.arange(28) / images.sum((1, 2)) == pytest.approx(14, abs=0.5)


@pytest.mark.parametrize("size", [16, 64])
def test_mnist_model_classifies_other_sizes(styles_model, size):
    assert styles_model.evaluate(resize_images(TEST_IMAGES[:100], size), TEST_LABELS[:100]).accuracy > 0.9


@pytest.mark.parametrize("size", [16, 64])
def test_single_square_image_matches_batch(styles_model, size):
    images = resize_images(TEST_IMAGES[:100], size).reshape(-1, size, size)
    assert styles_model.predict(images[0]) == styles_model.predict(images)[:1]


def test_64_flat_8x8_images_are_not_read_as_one_64x64_image(styles_model):
    assert len(styles_model.predict(resize_images(TRAIN_IMAGES[:64], 8))) == 64
