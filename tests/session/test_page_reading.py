import io

import numpy as np
import pytest
from digit_samples import render_page
from samples import load_mnist

import nbgui
from nbgui.pipeline.page_table import CellIndex
from nbgui.progress import ignore_progress
from nbgui.session.page_reading import find_new_corrections, read_page_table, update_page_labels


@pytest.fixture(scope="module")
def classifier():
    return nbgui.train("digits", *load_mnist(400), folds=2).classifier


@pytest.fixture(scope="module")
def table(classifier):
    render_page(["-7,0 77", "KMXWK 07"]).save(file := io.BytesIO(), "PNG")
    return read_page_table(file.getvalue(), "page.png", classifier, ignore_progress)


def test_word_is_unread_ink_and_leaves_its_cell_empty(table):
    assert table.get_rows(0) == [["-7,0", "77"], ["", "07"]]
    assert len(table.pages[0].unread_boxes)
    assert "unread ink" in table.pages[0].note


def test_relabeling_with_the_same_classifier_changes_no_value(table, classifier):
    (page,) = update_page_labels(table.pages, classifier, ignore_progress)
    assert [value.text for value in page.values] == ["-7,0", "77", "07"]
    assert np.allclose(*([value.confidence for value in each.values] for each in (page, *table.pages)))


def test_classifier_of_other_classes_does_not_relabel(table):
    images, labels = load_mnist(100)
    classifier = nbgui.train("digits", images, ["ab"[label % 2] for label in labels], model="textbook").classifier
    assert update_page_labels(table.pages, classifier, ignore_progress) == table.pages


@pytest.mark.parametrize(
    ("text", "expected_labels"), [("-1,0", ["1"]), ("1.6", ["1", "6"]), ("70", []), ("-7,05", []), ("7x", []), ("", [])]
)
def test_only_a_changed_symbol_of_a_known_class_is_a_correction(table, classifier, text, expected_labels):
    examples = find_new_corrections(table.with_checked_texts({CellIndex(0, 0, 0): text}), classifier)
    assert [str(example.label) for example in examples] == expected_labels
