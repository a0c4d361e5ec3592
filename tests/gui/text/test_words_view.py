import math

import pytest
from driver import read_grid_cells
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import nbgui
from nbgui.gui.text.words_view import rank_top_words
from nbgui.kinds.text.vocabulary_queries import compute_log_ratios


@pytest.fixture
def initial_kind():
    return "text"


def test_vocabulary_is_sorted_and_filtered(driver):
    view = driver.select_view("Words")
    assert read_grid_cells(view.grid)[0][2:] == ["3", f"{4 / 51:.4g}", "0", f"{1 / 56:.4g}"]
    view.header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
    QTest.keyClicks(view.search_edit, "st")
    driver.wait_until()
    assert [row[0] for row in read_grid_cells(view.grid)] == ["posting", "steak", "stop", "stupid"]


def test_log_ratios_come_from_the_selected_model(driver):
    tab = driver.tab
    tab.commands.open_sample("China or Japan (Manning et al.)")
    driver.wait_until()
    driver.select_combo_item(tab.sidebar.option_controls.controls["model"], "bernoulli")
    log_ratios = {row[0]: row[1] for row in read_grid_cells(driver.select_view("Words").grid)}
    assert log_ratios["chinese"] == f"{math.log((4 / 5) / (2 / 3)):+.2f}"


def test_frequent_word_ranks_above_a_rare_one_with_a_higher_ratio():
    texts = ["the " * 20_000 + "prize " * 1000 + "xq " * 20, "the " * 20_000 + "prize " * 100]
    classifier = nbgui.train("text", texts, ["a", "b"], model="bag").classifier
    log_ratios = compute_log_ratios(classifier, 0)
    chart = rank_top_words(classifier, 0, log_ratios)
    assert list(chart.names[:2]) == ["prize", "xq"]
    assert chart.values[0] < chart.values[1]
