import gzip
import struct

import pytest
from digit_samples import IMAGES, LABEL_STRINGS, LABELS, format_labeled_csv
from samples import load_dataset, make_npy_bytes, make_npz_bytes

import nbgui


@pytest.fixture
def keras_path(write_file):
    images = IMAGES.reshape(-1, 28, 28)
    content = make_npz_bytes(x_test=images[30:], x_train=images[:30], y_train=LABELS[:30], y_test=LABELS[30:])
    return write_file(content, "mnist.npz")


@pytest.mark.parametrize("opened_index", [0, 1], ids=["images", "labels"])
def test_either_idx_file_loads_the_pair(write_file, opened_index):
    image_bytes = gzip.compress(struct.pack(">4I", 0x803, 40, 28, 28) + IMAGES.tobytes())
    label_bytes = struct.pack(">2I", 0x801, 40) + LABELS.tobytes()
    paths = write_file(image_bytes, "t-images-idx3-ubyte.gz"), write_file(label_bytes, "t-labels.idx1-ubyte")
    dataset = load_dataset("digits", paths[opened_index])
    assert (dataset.examples.pixels == IMAGES).all()
    assert dataset.labels.to_list() == LABEL_STRINGS


def test_npy_labels_are_read_from_sibling_file(write_file):
    write_file(make_npy_bytes(LABELS), "y_train.npy")
    dataset = load_dataset("digits", write_file(make_npy_bytes(IMAGES), "X_train.npy"))
    assert dataset.labels.to_list() == LABEL_STRINGS


def test_keras_test_split_is_default_test_set(keras_path):
    model = nbgui.train("digits", keras_path, model="textbook")
    assert (model.classifier.train_row_count, model.scores.test_rows, model.scores.held_out) == (30, 10, False)


def test_evaluate_uses_keras_test_split(keras_path):
    model = nbgui.train("digits", keras_path, model="textbook")
    assert (
        model.evaluate(keras_path).correct == model.evaluate(IMAGES[30:], LABELS[30:]).correct == model.scores.correct
    )


def test_explicit_test_set_overrides_keras_test_split(keras_path, write_file):
    test_path = write_file(format_labeled_csv(IMAGES))
    assert nbgui.train("digits", keras_path, test=test_path, model="textbook").scores.test_rows == 40
